#!/usr/bin/env bats
# A few noisy machines; tests/soak/ has a hundred of each.

load common
load faults
load noise

@test "noise raises no false alarm on sim:intel" {
	no_false_alarms sim:intel 1 2
}

@test "noise raises no false alarm on sim:amd" {
	no_false_alarms sim:amd 3
}

@test "an exit that both KVM and the noise charge for is one entry" {
	exits 0 barepmu run --target sim:kvm-amd --set noise=1006 count.trapped
}

@test "foreign NMIs on many CPUs are not taken for misrouted ones" {
	exits 0 barepmu run --target sim:kvm-intel --set noise=2005,pmi=1000000 --cpus 8 smp.interrupts
}

@test "a core in turbo, at nearly five times the TSC's rate, still makes enough reference cycles" {
	exits 0 barepmu run --target sim:intel --set noise=25 register.write-running overflow.wrap
}

@test "noise hides none of the basic faults" {
	all_caught '^(dead-counter|lost-interrupt|wrong-width|roll-back) sim:intel ' --set noise=5
}

@test "a core that never waits for its back end does not hide that share's loss" {
	all_caught '^metrics-lack-back-end ' --set noise=2
}

@test "foreign NMIs do not stand in for a watchdog that never interrupts" {
	exits 1 barepmu run --target sim:intel --fault watchdog-silent --set noise=4 watchdog.lockup
}
