#!/usr/bin/env bats
# Machines whose hang alarm or clocks are missing, and machine checks.

load common
load lab

# No hypervisor shows, so the kernel does as on a real board.
METAL=(-cpu "qemu64,-hypervisor,tcg-cpuid=off")

# compile NAME: makes standard input the scripts in NAME.pmu.
compile() {
	cat >source.pmu
	barepmu image efi -o "$1" source.pmu
	mv "$1/EFI/BOOT/scripts.pmu" "$1.pmu"
}

spin() { printf 'experiment %s\nrecord "t", time(asm("1: jmp 1b"))\n' "$@"; }

# after_grub COMMANDS OPTIONS QEMU-ARGUMENT...: GRUB leaves the machine in some state, and boots the self-test.
after_grub() {
	cp "$BZIMAGE" kernel
	printf '%s\nlinux /kernel run=info.self-test end=reboot %s\nboot\n' "$1" "$2" >grub.cfg
	grub_image i386-pc i386-pc grub.img kernel
	pc "${SERIAL[@]}" -kernel grub.img "${@:3}"
	report 4
}

@test "the hang alarm is tried at start-up, by a vector in a guest and by an NMI elsewhere" {
	boot "" "${SERIAL[@]}"
	equal "$(machine alarm) $(notes)" "rtc "
	boot "" "${SERIAL[@]}" "${METAL[@]}" -trace apic_deliver_irq -D trace.log
	equal "$(machine alarm) $(notes)" "rtc "
	grep -q 'delivery_mode 4' trace.log
}

@test "a missing or dead hang alarm shows in the default report" {
	boot "" "${SERIAL[@]}" -M microvm,rtc=off
	equal "$(machine alarm)" none
	exits 4 barepmu report serial.log
	says "hang alarm does not ring, since there is no real-time clock"
	# An HPET that ACPI does not list keeps IRQ 8.
	after_grub 'write_dword 0xfed00010 3' "" -M pc,acpi=off "${METAL[@]}"
	equal "$(machine alarm)" none
	contains "$(notes)" "interrupt does not arrive"
}

@test "the HPET's legacy routing does not keep the alarm from ending a hang" {
	need_x86_host
	{ printf 'experiment legacy\nrecord "t", time(asm("mov eax, 0xfed00010; mov dword ptr [rax], 3"))\n' && spin spin; } |
		compile hang
	pc "${SERIAL[@]}" -M q35 -kernel "$KERNEL" -initrd hang.pmu -append "timeout=1 end=poweroff"
	report 3
	contains "$(reason_of script.spin)" "hang at"
	lacks "$(notes)" alarm
}

@test "the trial does not use up the one alarm of KVM's own I/O APIC, and the log says when that is gone" {
	need_kvm
	need_x86_host
	spin first second | compile hang
	watch_pc "grep -qE 'barepmu end|note .*does not arrive' serial.log" "info status" "${SERIAL[@]}" \
		-accel kvm,kernel-irqchip=on -cpu host,pmu=off -kernel "$KERNEL" -initrd hang.pmu -append timeout=1
	grep -q 'crash at=' serial.log
}

@test "a CPU that the I/O APIC cannot reach is said to have no alarm" {
	need_kvm
	boot cpu=1 "${SERIAL[@]}" -accel kvm -M q35,kernel-irqchip=split -cpu host,pmu=off \
		-smp 1,maxcpus=288,sockets=9,cores=32 -device intel-iommu,intremap=on,eim=on \
		-device host-x86_64-cpu,socket-id=8,core-id=5,thread-id=0
	contains "$(notes)" "APIC id is above 254"
}

# machine_check KERNEL MONITOR-ARGUMENTS: on two CPUs, while the first spins.
machine_check() {
	rm -f serial.log
	{
		eventually grep -qs 'begin script.spin' serial.log
		echo "mce $2"
		eventually grep -q 'barepmu end' serial.log
	} | pc "${SERIAL[@]}" -monitor stdio -M q35 -smp 2 -cpu qemu64,vendor=GenuineIntel,family=6,model=26 -kernel "$1" \
		-initrd hang.pmu -append "timeout=2 end=poweroff" >monitor.log
	report 3
}

@test "a machine check on this CPU, another or all ends the run with an error that names it and its bank" {
	need_x86_host
	spin spin next | compile hang
	for case in "$KERNEL:0" "$KERNEL:-b 1" "$KERNEL:1"; do
		machine_check "${case%:*}" "${case##*:} 1 0xb200000000000000 0x5 0 0"
		contains "$(reason_of script.spin)" "machine check (#MC)"
		contains "$(reason_of script.next)" "not run"
		contains "$(notes)" "#MC) on CPU ${case: -1}, bank 1: 0xb200000000000000"
	done
}

@test "with neither the PIT nor ACPI's timer, the TSC's rate comes from the HPET" {
	# Clearing PMREGMISC in the PIIX4's configuration space takes its timer away.
	after_grub $'outl 0xcf8 0x80000b80\noutb 0xcfc 0' "" -M pc,pit=off -icount shift=2,sleep=off -rtc clock=vm
	equal "$(machine ticks-from) $(json '.machine["ticks-per-second"] | tonumber / 1e7 | round')" "hpet 100"
}

@test "ACPI's reset register gets one byte, whatever width the FADT gives it" {
	# The flags and the register lie at offset 112. QEMU's debug console takes no wider write.
	{ printf FACP && bytes "f4000000 03" && head -c 103 /dev/zero &&
		bytes "00040000 01 10 00 02 e900000000000000 52" && head -c 115 /dev/zero; } >fadt
	cp "$BZIMAGE" kernel
	printf 'acpi --exclude=FACP /fadt\nlinux /kernel run=info.pmu end=reboot screen=off\nboot\n' >grub.cfg
	grub_image i386-pc i386-pc grub.img kernel fadt
	pc "${SERIAL[@]}" -debugcon file:port -kernel grub.img
	equal "$(<port)" R
}

@test "a guessed clock shows in the default report, which then gives no nanoseconds" {
	need_x86_host
	printf 'experiment timed\nrecord "t", time(asm("nop"))\n' | compile timed
	pc "${SERIAL[@]}" -M microvm -kernel "$KERNEL" -initrd timed.pmu -append end=poweroff
	exits 0 barepmu report serial.log
	contains "$output" "The TSC ticks at"
	pc "${SERIAL[@]}" -M microvm,pit=off,pic=off,rtc=off -kernel "$KERNEL" -initrd timed.pmu -append end=poweroff
	exits 0 barepmu report serial.log
	contains "$output" "no clock tells the TSC's rate"
	contains "$output" "The rate of the TSC is unknown"
}
