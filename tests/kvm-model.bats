#!/usr/bin/env bats
# The models against stored logs of real KVM. tests/soak/kvm-model.bats boots that KVM, and can renew the logs.

load common
load kvm-model

# A check that is newer than the log, and has nothing to say, can wait for the next one.
differs_as_listed() {
	equal "$(differences_from "$1" "$(stored_log "$1")" | grep -Ev ' (pass|skip) absent$')" "$(listed_differences "$1")"
}

@test "sim:kvm-amd differs from the stored log of real KVM in what is listed, and in all of that" { differs_as_listed amd; }

@test "sim:kvm-intel differs from the stored log of real KVM in what is listed, and in all of that" { differs_as_listed intel; }

@test "on real KVM, the watchdog's counter is one warning, and its own deviations count against sampling" {
	for vendor in amd intel; do
		exits 0 barepmu report --format json "$(stored_log $vendor)"
		equal "$(json '[.experiments[] | select(any(.checks[]; .meaning // "" | contains("nmi_watchdog=0"))).name] | join(" ")')" count.together
		equal "$(json '[.trust[].answer] | join(", ")')" "with care, with care, yes"
	done
}
