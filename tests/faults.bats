#!/usr/bin/env bats
# Each planted x86 or Arm fault is caught by the experiment that it declares. models.bats shows that none fires without one.
# shellcheck disable=SC2154

load common
load faults

@test "the register experiments catch their faults" {
	all_caught ' register\.'
}

@test "the count experiments catch their faults" {
	all_caught ' count\.'
}

@test "the overflow experiments catch their faults" {
	all_caught ' overflow\.'
}

@test "the other experiments catch their faults" {
	all_caught '^\S+ \S+ (?!(register|count|overflow)\.)'
}

@test "KVM is excused a bug only until the host's kernel has the fix" {
	exits 1 barepmu run --target sim:amd --fault kvm-no-status-set --append host.kernel=6.18.0 overflow.status
}

@test "an overflow flag that never clears is a failure, and no error of the harness" {
	exits 1 barepmu run --format json --target sim:netburst --fault cccr-flag-storms overflow.delivery
	equal "$(json '.experiments[0].checks[] | select(.name == "one-interrupt").status')" fail
}

@test "a counter that its interrupt bit enables counts its own event" {
	cat >"$BATS_TEST_TMPDIR/enables.pmu" <<-'EOF'
		experiment enables
		wrmsr(IA32_PERFEVTSEL0 + counters - 1, 0x1300c4)
		gated(IA32_PERF_GLOBAL_CTRL, 1 << counters - 1, 0, loop(1000))
		expect abs(rdmsr(IA32_PMC0 + counters - 1) - 1000) < 10
	EOF
	exits 0 barepmu run --target sim:intel --fault interrupt-bit-enables "$BATS_TEST_TMPDIR/enables.pmu"
}

@test "a verdict other than the declared one is no catch" {
	run ! is_caught dead-counter sim:intel info.pmu fail
	run ! is_caught dead-counter sim:intel count.exact warn
	run ! is_caught no-such-fault sim:intel count.exact fail
}

@test "a fault that the machine cannot have is refused" {
	exits 2 barepmu run --target sim:intel --set version=3 --fault freeze-ignored
	contains "$stderr" "the fault freeze-ignored needs version=4 or later"
	exits 2 barepmu run --target sim:intel --fault smp-counts-leak
	contains "$stderr" "needs --cpus 2 or more"
}
