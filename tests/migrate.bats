#!/usr/bin/env bats
# The migrate experiments, over real moves to a second QEMU.

load common

# caught FAULT EXPERIMENT CHECKS
caught() {
	on sim:intel 1 --migrate --fault "$1" "$2"
	equal "$(failed_checks)" "$3"
}

@test "a healthy PMU survives, quiet and noisy" {
	on sim:intel 0 --migrate 'migrate.*'
	equal "$(statuses) $(json '[.experiments[].checks[]] | length')" "pass pass pass 12"
	on sim:amd 0 --cpus 2 --set noise=5,skid=2000 --migrate 'migrate.*'
	equal "$(statuses)" "pass pass pass"
}

@test "without --migrate they skip" {
	on sim:intel 4 'migrate.*'
	equal "$(statuses)" "skip skip skip"
}

@test "each planted fault fails the check that is there for it" {
	caught migration-loses-counters migrate.stopped values
	caught migration-loses-selectors migrate.stopped selectors
	caught migration-restarts-counters migrate.running values
	caught migration-stops-counters migrate.running counts-on
	caught migration-loses-overflow migrate.overflow "status pending-interrupt next-interrupt"
}

@test "none passes where all of AMD's state is lost, with a status register or without" {
	for version in 2 3; do
		exits 1 barepmu run --target sim:amd --set version=$version --migrate --fault qemu-amd-pmu-not-migrated \
			--format json 'migrate.*'
		equal "$(statuses)" "fail fail fail"
	done
}

@test "they run on QEMU's own POWER PMU, and leave out what it lacks even without a move" {
	on qemu:pseries 0 --migrate 'migrate.*'
	equal "$(statuses)" "pass pass pass pass"
}

@test "on QEMU 10's POWER PMU, the interrupt that was held back is tested too" {
	need_qemu10
	on qemu:pseries 0 --qemu "$QEMU10/qemu-system-ppc64" --migrate migrate.overflow
	contains "$(json '[.experiments[].checks[].name] | join(" ")')" "pending-interrupt next-interrupt"
}
