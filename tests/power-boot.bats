#!/usr/bin/env bats
# The POWER image's ways in and out, its recovery, and each driver's encodings.
# shellcheck disable=SC2154

load common
load power

qemu() { timeout 120 qemu-system-ppc64 -nodefaults -nic none -display none -serial stdio "$@" </dev/null; }

POWERNV=(-m 2G -device 'ipmi-bmc-sim,id=bmc' -device 'isa-ipmi-bt,bmc=bmc,irq=10' -append 'end=poweroff run=register.user-access')

reached_problem_state() {
	contains "$output" "route=opal"
	contains "$output" "check register.user-access 0 read pass"
	contains "$output" "barepmu end"
	lacks "$output" " note "
}

# Privileged and user code count, and faults come back to the kernel.
PROBE='experiment probe
expect count("instructions", loop(1000)) == 2000
expect count("instructions", user(loop(1000))) == 2000
expect faults(run(asm(".long 0")))'

@test "Open Firmware: RTAS powers off and reboots" {
	for end in poweroff reboot; do
		exits 0 qemu -M pseries,x-vof=on -no-reboot -kernel "$BUILD/barepmu-ppc64.elf" -append "end=$end run=info.pmu"
		contains "$output" "route=open-firmware"
		contains "$output" "barepmu end"
		lacks "$(grep -v 'not tested' <<<"$output")" " note "
	done
}

@test "a partition entered with a flat tree" {
	{ head -c 256 /dev/zero && printf '\x48\x40\x00\x02'; } >jump # ba 0x400000
	script_passes "$PROBE" --target qemu:pseries --log log -- -M x-vof=off -bios jump
	grep -q route=flat-tree log
}

@test "a script that comes as GRUB's initrd does is run" {
	exits 0 qemu -M pseries,x-vof=on -kernel "$BUILD/grub-ppc64.elf" -append "BOOT_IMAGE=/barepmu-ppc64.elf end=poweroff"
	contains "$output" "ok 1 - script.carried"
	lacks "$output" " note "
}

@test "a compatibility mode for POWER7+ hides the registers of POWER8" {
	run --separate-stderr barepmu run --target qemu:pseries --format json info.pmu -- -cpu power8 -M max-cpu-compat=power7+
	[[ $stderr != *"Compatibility PVR"*"not valid"* ]] || skip "this QEMU refuses that mode"
	equal "$status" 4
	equal "$(fact_of info.pmu identity)" "power8 version 206"
}

@test "under OPAL, each machine check costs one experiment" {
	printf 'experiment %s\nexpect count("cycles", asm("li 3, 1; sldi 3, 3, 44; ld 3, 0(3)")) > 0\n' first second >test.pmu
	printf 'experiment survivor\nexpect 1 == 1\n' >>test.pmu
	need_qemu10
	run --separate-stderr barepmu run --target qemu:powernv --qemu "$QEMU10/qemu-system-ppc64" --format json \
		--log log test.pmu
	equal "$(grep -c 'barepmu start' log) $(status_of script.survivor)" "1 pass"
	contains "$(json '.experiments[1]')" "machine check"
}

# Without icount, under which QEMU 7.2 aborts in skiboot.
@test "OPAL on POWER8, which has no partition table" {
	exits 0 qemu -M powernv8 "${POWERNV[@]}" -kernel "$BUILD/barepmu-ppc64.elf"
	contains "$output" "pmu=power8"
	reached_problem_state
}

@test "kexec from a little-endian kernel, at address 0, with another core waiting" {
	exits 0 qemu -M powernv9 -smp 2 "${POWERNV[@]}" -kernel "$BUILD/kexec-ppc64.elf"
	reached_problem_state
}

@test "a fault, a wrecked stack, a hang and a storm each cost one experiment" {
	cat >aborts.pmu <<-'END'
		experiment fault
		expect count("cycles", user(asm("li 1, 0; li 2, 0; mfspr 3, 787"))) > 0
		experiment hang
		expect count("cycles", asm("1: li 3, 0xe0; sc 1; b 1b")) > 0
		experiment storm
		on pmi
		    mtspr(795, 0x80000080)
		end
		mtspr(795, 0x80000080)
		expect mfspr(795) == 0
		experiment survivor
		expect count("instructions", loop(1000)) == 2000
	END
	need_qemu10
	on qemu:pseries 3 --qemu "$QEMU10/qemu-system-ppc64" --append timeout=1 \
		--log log aborts.pmu
	contains "$(json '.experiments[0].reason')" "privileged instruction"
	contains "$(json '.experiments[1].reason')" "hang at 'b 1b'"
	contains "$(json '.experiments[2].reason')" "storm"
	# The image has moved itself, and its lines are found all the same.
	[[ $(json '.experiments[2].reason') =~ \ is\ in\ .*\((harness|kernel|lib)/[a-z_/]+\.[ch]:[0-9]+\) ]]
	equal "$(json '.experiments[3].status')" pass
	equal "$(grep -c 'barepmu start' log)" 1
}

# encodes CPU PMU EVENT SELECTS-IN-MMCR0 MMCR1: the workload copies both registers while the event is selected. QEMU
# counts few of these events, so the first experiment may fail.
encodes() {
	cat >test.pmu <<-END
		experiment copy
		record "count", count("$3", asm("lis 4, 0x1800; mfspr 3, 795; std 3, 0(4); mfspr 3, 798; std 3, 8(4)"))
		experiment encoding
		run(asm("lis 4, 0x1800; ld 3, 0(4); mtspr 273, 3; ld 3, 8(4); mtspr 274, 3"))
		expect pmu == "$2"
		expect (mfspr(273) & 0x1f0e) == $4
		expect mfspr(274) == $5
	END
	run --separate-stderr barepmu run --format json test.pmu --target qemu:pseries -- -cpu "$1"
	equal "$1 $(status_of script.encoding)" "$1 pass"
}

@test "each driver writes the selects that Linux would" {
	encodes 970 ppc970 cycles 0x0f00 0x42108420
	encodes power5+ power5+ instructions 0 0x12000000
	encodes power7 power7 branches 0 0x68000000
	encodes power8 power8 branch-misses 0 0xf6
	encodes power9 power9 branches 0 0x000d00000000005e
	encodes power10 power10 r2f04a 0 0x0f000000004a0000
}
