#!/usr/bin/env bats
# The scripts that ship, on healthy machines and under the faults that they reproduce.

load common

EXAMPLES=("$ROOT"/scripts/{exact-loop,snippet,write-running}.pmu)

# briefly TARGET STATUS ARGUMENT...
briefly() { on "$1" "$2" --append samples=7 "${@:3}"; }

passed() {
	json '[.experiments[] | select(.status == "pass").name | ltrimstr("script.")] | sort | join(" ")'
}

# catches TARGET FAULT SCRIPT CHECKS
catches() {
	briefly "$1" 1 --fault "$2" "$ROOT/scripts/$3.pmu"
	equal "$(failed_checks)" "$4"
}

@test "every script passes or does not apply on Intel" {
	briefly sim:intel 0 --set rdpmc=37,rdmsr=113 "$ROOT"/scripts/*.pmu
	equal "$(passed)" "all-counters branch-period-one event-survey exact-loop exit-costs intel-freeze intel-misc-enable \
lost-overflow lvtpc-masks-on-intel overflow-in-halt rdpmc-fast-bit rings short-period \
snippet stale-interrupt-bit stale-period trapped-instructions trapped-mask write-offset write-running"
	equal "$(median_of script.exact-loop interrupts)" 100
	equal "$(median_of script.snippet read-counter-0)" 38
	equal "$(median_of script.exit-costs rdmsr)" 114
	equal "$(median_of script.exit-costs rdpmc-in-ring-3)" 38
	equal "$(median_of script.event-survey branches)" 30000
}

@test "every script passes or does not apply on AMD" {
	briefly sim:amd 0 "$ROOT"/scripts/*.pmu
	equal "$(passed)" "amd-event-high-bits amd-host-guest-bits amd-intel-globals amd-rdpmc-high-bits event-survey \
exact-loop exit-costs lost-overflow lvtpc-stays-open-on-amd overflow-in-halt rings snippet stale-interrupt-bit \
trapped-instructions trapped-mask write-offset"
}

@test "the examples pass with noise, with a long skid and on stock KVM" {
	for settings in noise=1 noise=3 skid=2000; do
		briefly sim:intel 0 --set "$settings" "${EXAMPLES[@]}"
		equal "$(passed)" "exact-loop snippet write-running"
	done
	briefly sim:kvm-intel 0 "${EXAMPLES[@]}"
	equal "$(passed)" "exact-loop snippet write-running"
}

@test "the portable scripts pass on a 32-bit P6" {
	briefly sim:p6 0 "$ROOT"/scripts/*.pmu
	equal "$(passed)" "event-survey exact-loop rings"
}

@test "the portable scripts pass on POWER10, and power-freeze finds POWER6's limit" {
	briefly sim:power10 0 "$ROOT"/scripts/*.pmu
	equal "$(passed)" "event-survey exact-loop power-freeze rings"
	briefly sim:power6 1 "$ROOT/scripts/power-freeze.pmu"
	contains "$output" "with pmc = 5 (2 of 6 cases failed)"
}

@test "write-running fails at its second expect" {
	catches sim:intel kvm-wrmsr-running-counter write-running line-11
	equal "$(json '.experiments[0].checks[1].expected')" "rdpmc(0) < 100000"
	[[ $(json '.experiments[0].checks[1].observed') =~ ^20[0-9]{5}\ \<\ 100000$ ]]
}

@test "each reproducer fails under its bug" {
	catches sim:amd kvm-amd-evtsel-high-gp amd-event-high-bits "line-7 line-8"
	catches sim:intel kvm-rdpmc-fast-bit rdpmc-fast-bit line-6
	catches sim:intel kvm-stale-period-intel stale-period "line-10 line-11"
	catches sim:intel kvm-lvtpc-not-masked lvtpc-mask "line-18 line-19"
	catches sim:amd kvm-amd-lvtpc-masked lvtpc-mask "line-35 line-36"
	catches sim:intel kvm-emulated-insn-uncounted trapped-instructions line-9
	catches sim:intel kvm-lost-overflow lost-overflow line-29
	catches sim:amd kvm-write-offset write-offset "line-26 line-33"
	catches sim:intel kvm-write-overflows write-offset line-39
	catches sim:amd kvm-overflow-in-halt overflow-in-halt line-29
	catches sim:amd kvm-amd-rdpmc-high-bits amd-conventions "line-5 line-6"
	catches sim:amd kvm-trapped-ignore-mask trapped-mask line-5
	catches sim:intel kvm-host-steals-counter all-counters line-16
}

@test "sample() slows down where interrupts are lost only at speed" {
	briefly sim:intel 0 --fault interrupt-rate-limited "$ROOT/scripts/exact-loop.pmu"
	equal "$(median_of script.exact-loop interrupts)" 100
}

@test "sample() does not make up for interrupts that are always lost" {
	catches sim:intel sometimes-lost-interrupt exact-loop line-12
}
