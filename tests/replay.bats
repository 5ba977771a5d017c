#!/usr/bin/env bats
# Record and replay is judged by conditional branches, as rr counts them, and by no other event.

load common

BEARING=(count.{exact,interrupts,repeatable,replay,rings,trapped,smi} overflow.conserve)

answer() { json ".trust.$1.answer"; }

warned() { json '[.experiments[] | .name + " " + (.checks[] | select(.status == "warn").name)] | join(", ")'; }

@test "one instruction and one branch for each interrupt is a fact, and no warning" {
	on sim:kvm-amd 0 --strict count.interrupts overflow.conserve
	equal "$(json '[.experiments[].facts[].name] | join(" ")')" "added added"
}

@test "a surplus of instructions and branches leaves replay in no doubt" {
	for fault in x86-interrupt-overcount amd-vmrun-overcount; do
		on sim:amd 0 --fault $fault "${BEARING[@]}"
		equal "$(answer counting), $(answer replay)" "with care, partly tested"
	done
}

@test "a surplus of conditional branches makes it doubtful" {
	on sim:amd 0 --fault interrupt-adds-conditional "${BEARING[@]}"
	equal "$(warned)" "count.interrupts conditional-branches, overflow.conserve conditional-branches"
	equal "$(answer replay)" doubtful
}

@test "a failure says no to replay only if it is of conditional branches" {
	on sim:amd 1 --fault conditional-counts-all count.exact
	equal "$(answer replay)" no
	on sim:amd 1 --fault wrong-event count.exact
	equal "$(answer counting), $(answer replay)" "no, doubtful"
}

@test "a PMU with no event for them is not said to be fit for replay" {
	for target in sim:p6 sim:power9; do
		on $target 0 count.exact count.replay
		equal "$(answer replay)" "not tested"
		contains "$(json .trust.replay.why)" "no event here for conditional branches"
	done
}

@test "KVM's refusal to freeze does not bear on sampling" {
	on sim:kvm-intel 0 overflow.freeze overflow.mask
	equal "$(warned): $(answer sampling)" "overflow.freeze accepted: partly tested"
}

@test "a script counts them by name, on each kind of core" {
	printf 'experiment conditional\nexpect count("conditional-branches", branchy(100)) == 300\n' >a.pmu
	exits 0 barepmu run --target sim:amd a.pmu
	exits 0 barepmu run --target sim:hybrid --cpus 2 --append cpu=all a.pmu
	exits 4 barepmu run --target sim:k7 a.pmu
}

@test "an event that one Zen counter cannot hold is not counted in silence" {
	printf 'experiment flops\nexpect count("rff03", loop(1)) >= 0\n' >a.pmu
	on sim:amd 0 a.pmu
	equal "$(warned)" "script.flops event-caveat"
}
