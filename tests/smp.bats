#!/usr/bin/env bats
# Every CPU: starting them, choosing among them, and the smp experiments. faults.bats has their faults.

load common
load lab

# cpus_of EXPERIMENT
cpus_of() { sed -n "s/.*| result $1 \([0-9]*\) .*/\1/p" serial.log | xargs; }

@test "healthy CPUs pass, 2 and 4, quiet and noisy" {
	on sim:intel 0 --cpus 2 --strict 'smp.*'
	equal "$(statuses)" "pass pass pass pass pass"
	on sim:kvm-intel 0 --cpus 4 --set noise=7,skid=2000 --strict 'smp.*'
	equal "$(json .machine.cpus)" 4
	on sim:amd 0 --cpus 4 --set noise=8 --strict 'smp.*'
	equal "$(status_of smp.counters) $(status_of smp.interrupts)" "pass pass"
}

@test "the 32-bit kernel starts the other CPU too" {
	on sim:p6 0 --cpus 2 --strict 'smp.*'
	equal "$(status_of smp.counters) $(status_of smp.interrupts)" "pass pass"
}

@test "on one CPU they skip" {
	on sim:intel 4 'smp.*'
	equal "$(statuses)" "skip skip skip skip skip"
}

@test "a hybrid part in x2APIC mode runs on one CPU of each type, each with its own counters" {
	on sim:hybrid 0 --cpus 4 --strict --log serial.log info.pmu 'smp.*'
	equal "$(machine apic) $(cpus_of info.pmu) $(cpus_of smp.counters)" "x2apic 0 2 0"
	[[ $(machine core-types) == "0-1: type 0x40"*"; 2-3: type 0x20"* ]]
	equal "$(grep -o 'counters "[^"]*"' serial.log | sort -u | wc -l)" 2
	equal "$(status_of smp.capabilities) $(status_of smp.interrupts)" "pass pass"
}

@test "cpu= chooses all or some, and another CPU measures as the first does" {
	on sim:intel 0 --cpus 2 --set rdpmc=37 --append cpu=all --log serial.log cost.read
	equal "$(cpus_of cost.read) $(median_of cost.read rdpmc | xargs)" "0 1 37 37"
	exits 0 barepmu run --target sim:intel --cpus 4 --append cpu=3 --strict --log serial.log 'smp.*'
	equal "$(cpus_of smp.interrupts)" 3
}

@test "a CPU that is not there is refused, and maxcpus= starts fewer" {
	pc "${SERIAL[@]}" -smp 4 -kernel "$KERNEL" -append "maxcpus=2 cpu=2 end=poweroff"
	report 2
	grep -q 'refused .*numbers from 0 to 1' serial.log
}

@test "a CPU that does not start is reported, and the run goes on" {
	# GRUB swaps in this MADT. It has an I/O APIC, and CPUs 0, 9 (absent), 2 (disabled), 1 (as an x2APIC) and 1 again.
	{
		printf APIC && bytes 68000000 && head -c 28 /dev/zero
		bytes "0000e0fe 01000000 010c0000 0000c0fe 00000000 0008000001000000 0008010901000000 0008020200000000"
		bytes "09100000 01000000 01000000 03000000 0008040101000000"
	} >madt.bin
	llvm-objcopy --strip-debug "$KERNEL" kernel.elf
	printf 'acpi --exclude=APIC /madt.bin\nmultiboot /kernel.elf run=info.self-test cpu=all end=reboot\nboot\n' >grub.cfg
	grub_image i386-pc i386-pc grub.img kernel.elf madt.bin
	pc "${SERIAL[@]}" -smp 3 -kernel grub.img
	report 4
	equal "$(machine cpus cpus-missing) $(cpus_of info.self-test)" "2 1 0 1"
	grep -q 'note .*APIC id 9 did not start' serial.log
}

@test "a hang on another CPU costs one experiment" {
	printf 'experiment spin\nrecord "t", time(asm(".byte 0xeb, 0xfe"))\nexperiment next\nexpect 1 == 1\n' >hang.pmu
	on qemu:x86 3 --cpus 2 --append 'cpu=1 timeout=1' hang.pmu
	equal "$(status_of script.spin) $(status_of script.next)" "error pass"
	contains "$output" "hang at '.byte 0xeb, 0xfe'"
}

# The length of the command line moves the boot against the real-time clock's ticks.
@test "the trial of one CPU's alarm sends no NMI to another" {
	printf '%s\n' 'experiment visits' 'apic_write(0x340, 0x400)' 'for other in 1 to cpus - 1' 'run(loop(other * 3001))' \
		'on cpu other' end end 'expect pmis() == 0' >visits.pmu
	for length in 1 5 9 13 17 21; do
		exits 0 barepmu run --target sim:intel --cpus 8 --append "host.pad=$(printf "%0${length}d" 0)" visits.pmu
	done
}

@test "real CPUs start under KVM, switched to x2APIC mode" {
	need_kvm
	boot "lapic=x2apic cpu=1 timeout=0" "${SERIAL[@]}" -accel kvm -cpu host,pmu=off -smp 2
	equal "$(machine apic) $(cpus_of info.self-test)" "x2apic 1"
}

@test "counters that firmware holds are in the machine record" {
	on sim:intel 4 --fault firmware-holds-fixed-ctrs info.pmu
	equal "$(machine firmware-holds)" "fixed1,fixed2 on CPU 0"
}
