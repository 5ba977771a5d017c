#!/usr/bin/env bats
# The healthy Intel and AMD models pass the default run, and stock KVM's deviations are warnings with names.
# shellcheck disable=SC2154

load common

# passes TARGET SETTINGS: with no warning either.
passes() {
	on "$1" 0 --set "$2" --strict --append samples=9
	equal "$(status_of count.exact) $(status_of overflow.delivery) $(status_of shrink.reads)" "pass pass pass"
}

@test "every version of sim:intel passes" {
	for version in 1 2 3 4 5 6; do
		passes sim:intel version=$version
	done
}

@test "every version of sim:amd passes" {
	for version in 1 2 3; do
		passes sim:amd version=$version
	done
}

@test "unusual counts and widths pass" {
	passes sim:intel version=4,counters=3,width=33
	passes sim:intel version=2,width=64
}

# kvm-model.bats holds the rest of its default run against real KVM.
@test "sim:kvm-intel passes with warnings, and fails under --strict" {
	on sim:kvm-intel 0 --log log register.{boot-state,rdpmc}
	contains "$(named warn)" register.boot-state
	contains "$(named warn)" register.rdpmc
	contains "$(cat log)" kvm-fast-rdpmc
	exits 1 barepmu run --target sim:kvm-intel --strict register.boot-state
}

@test "sim:kvm-amd passes with warnings, and fails under --strict" {
	on sim:kvm-amd 0
	contains "$(named warn)" count.trapped
	contains "$(named warn)" count.lock-speculation
	contains "$output" amd-vmrun-counts
	exits 1 barepmu run --target sim:kvm-amd --strict count.trapped
}

CROWDED=(count.{together,interrupts,long,trapped,far} overflow.together)

@test "the counter of the host's watchdog is one warning, which names the remedy" {
	for target in sim:kvm-intel sim:kvm-amd; do
		on $target 0 count.together
		equal "$(json '[.experiments[].checks[] | select(.status != "pass").name] | join(" ")')" all-run
		contains "$output" nmi_watchdog=0
	done
}

@test "a second counter that stands still fails, as does the first on bare metal, and nothing else is blamed" {
	for target in sim:kvm-amd sim:amd; do
		on $target 1 --fault kvm-host-steals-counter "${CROWDED[@]}"
		equal "$(named fail)" count.together
	done
}

@test "the watchdog does not excuse a counter that is dead even alone" {
	on sim:kvm-amd 1 --fault dead-counter count.together count.long
	equal "$(named fail)" "count.long count.together"
}

@test "a value that the model cannot take is refused" {
	exits 2 barepmu run --target sim:amd --set width=40
	contains "$stderr" "width=40: sim:amd version 3 takes only 48"
}

@test "status bits that a hidden counter accepts are cleared for the next experiment" {
	exits 0 barepmu run --target sim:intel --fault hidden-counter-bits register.reserved overflow.status
}
