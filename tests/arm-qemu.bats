#!/usr/bin/env bats
# The PMUv3 driver and its experiments, on QEMU's own Arm PMU.
# shellcheck disable=SC2016,SC2154 # jq expands its own variables, and bats sets stderr

load common

# Prints "EXPERIMENT CHECK ERRATUM" for each check that did not pass.
findings() {
	json '.experiments[] | .name as $name | .checks[] | select(.status != "pass") |
		"\($name) \(.name) \(.erratum // "unexplained" | sub(":.*"; ""))"' | LC_ALL=C sort
}

ON_ANY_CORE="cost.interrupt interrupts qemu-late-overflow
overflow.lengths half-range qemu-half-range
overflow.level dropped qemu-pmcr-level
overflow.level raised qemu-pmcr-level
overflow.prompt event-counter qemu-late-overflow
overflow.prompt polled-flag qemu-late-overflow
overflow.skid interrupts-in-workload qemu-late-overflow"

@test "every group runs on v3p5, and each finding is named as QEMU's" {
	on qemu:arm64 0 --cpus 2 --migrate --log log
	equal "$(json '"\(.complete) \(.machine.pmu) \(.machine["pmu-version"]) \(.machine["counter-width"])"')" \
		"true arm-pmuv3 305 64"
	equal "$(findings)" "$ON_ANY_CORE
smp.counters events-stay qemu-other-cpus
virtual.extend wraps qemu-late-overflow"
	for name in explore.sequences watchdog.lockup smp.interrupts migrate.running migrate.overflow virtual.tasks \
		shrink.reads register.el0 count.increment overflow.sustained; do
		contains "$(named pass)" "$name"
	done
	# A tick is an instruction, and the selected route takes three.
	equal "$(median_of cost.read mrs) $(median_of cost.read selected)" "1 3"
	exits 0 barepmu report log
	says "a pacer is in use"
	says "A selected read costs 3.00 times as much as a direct one."
	says "known as qemu-late-overflow"
}

@test "so it is on v3, with 32-bit counters and a tick of 16 cycles" {
	on qemu:arm64 0 --skip 'explore.*' --skip 'virtual.poll' -- -cpu cortex-a57
	equal "$(json '"\(.machine["pmu-version"]) \(.machine["counter-width"])"')" "300 32"
	equal "$(findings)" "$ON_ANY_CORE
virtual.extend wraps qemu-late-overflow"
	equal "$(json '[.experiments[] | select(.name == "cost.read").metrics[:2][] | .median, (.fine * 16 | round)] | join(" ")')" \
		"0 1 0 3"
}

@test "baselines and trends see a cost change by less than a tick" {
	local slow=(cost.read -- -cpu cortex-a57 -icount 'shift=1,sleep=off')
	on qemu:arm64 0 --log fast cost.read -- -cpu cortex-a57
	on qemu:arm64 1 --log slow --baseline fast "${slow[@]}"
	equal "$(median_of cost.read mrs)" 0
	exits 1 barepmu compare fast slow
	[[ $output =~ cost.read\ mrs.*0\.06[23].*0\.125 ]]
	exits 0 barepmu compare fast fast
	exits 1 barepmu trend fast fast fast fast slow slow slow
	says "cost.read mrs, per 1000 copies"
}

@test "without a PMU the status is 4, and the reason is given" {
	on qemu:arm64 4 -- -cpu cortex-a57,pmu=off
	equal "$(json .complete) $(machine pmu)" "true none"
	contains "$output" "pmu=on"
}

@test "a wrong interrupt ID fails, names the right one, and gives a script that shows it" {
	on qemu:arm64 1 --append pmu-irq=24 --log log overflow.wire overflow.periods
	contains "$output" "nothing; ID 23 is pending"
	exits 1 barepmu report --format script log
	echo "$output" >wrong.pmu
	on qemu:arm64 1 --append pmu-irq=24 wrong.pmu
	on qemu:arm64 0 wrong.pmu
}

@test "the scripts show QEMU's faults" {
	on qemu:arm64 1 --cpus 2 "$ROOT"/scripts/arm-{el0,half,hidden,late,other,pmcr}*.pmu "$ROOT/scripts/exact-loop.pmu"
	equal "$(named fail)" \
		"script.arm-half-range script.arm-late-overflow script.arm-other-cpus script.arm-pmcr-level script.exact-loop"
	contains "$(findings)" "script.exact-loop prompt-overflow qemu-late-overflow"
	equal "$(named pass)" "script.arm-el0-escape script.arm-hidden-counters"
}

# The kernel gives EL1 every counter. This copy keeps one back, as a hypervisor may: the ubfx that takes PMCR.N for
# MDCR_EL2.HPMN becomes a mov of 5.
@test "with a counter kept for EL2, QEMU lets EL1 set its bits" {
	LC_ALL=C sed 's/\x6b\x3d\x4b\xd3\x2b\x11\x1c\xd5/\xab\x00\x80\xd2\x2b\x11\x1c\xd5/' "$BUILD/barepmu-arm64.img" >image
	on qemu:arm64 1 "$ROOT/scripts/arm-hidden-counters.pmu" register.reserved -- -M virtualization=on -kernel image
	equal "$(json '.machine["general-counters"]') $(named fail)" "5 script.arm-hidden-counters"
	contains "$(findings)" "register.reserved dropped qemu-hidden-counters"
}

@test "scripts take Arm's names for registers, events and exceptions" {
	cat >names.pmu <<'END'
experiment names
msr(PMEVCNTR3_EL0, 77)
expect mrs(PMXEVCNTR3_EL0) == 77 && mrs(PMSELR_EL0) == 3
expect exception(mrs(PMSWINC_EL0)) == "undefined instruction"
expect count("inst_retired", loop(1000)) == 2000 && count("CPU_CYCLES:u", loop(1000)) == 0
expect count("sw_incr", asm("mov x0, #0x3f; msr pmswinc_el0, x0; msr pmswinc_el0, x0")) == 2
msr(PMUSERENR_EL0, 0)
expect exception(run(user(asm("mrs x0, pmccntr_el0")))) == "trapped access"
END
	on qemu:arm64 0 names.pmu
	equal "$(named pass)" script.names
	exits 2 barepmu run --target qemu:arm64 --count inst_retird --asm nop
	contains "$stderr" "did you mean 'inst_retired'"
	exits 2 barepmu run --target sim:intel --count l1d_cache_refill --asm nop
	contains "$stderr" "another PMU"
}
