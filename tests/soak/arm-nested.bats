#!/usr/bin/env bats
# Debian's kernels give the right verdicts as the host of nested:kvm-arm64.
# shellcheck disable=SC2016,SC2034,SC2154 # jq expands its own variables; nested reads VENDOR; bats sets stderr
load ../common
load ../nested

VENDOR=arm64
ALWAYS="kvm-arm-el0-undefined kvm-arm-increment-unfiltered kvm-arm-long-period kvm-arm-no-divider"
BENEATH="qemu-el0-escape qemu-late-overflow qemu-trap-overcount"

setup() { need_debian_kernels; }

sorted() { xargs -n 1 <<<"$*" | LC_ALL=C sort | xargs; }

# deviates ERRATA OPTION...: the whole suite passes, and names just those errata beside QEMU's. It may also name $HIDDEN.
deviates() {
	nested 0 --cpus 2 --migrate "${@:2}"
	equal "$(json '"\(.complete) \(.simulated) \(.machine.hypervisor)"')" "true true KVM"
	equal "$(json '[.experiments[].checks[].erratum // empty | sub(":.*"; "")] | unique |
		. - [$hidden] | join(" ")' --arg hidden "${HIDDEN-}")" "$(sorted "$ALWAYS $BENEATH $1")"
	contains "$(named pass)" smp.counters
}

# reproduces ERRATA OPTION...: of the scripts for KVM's errata, just those fail.
reproduces() {
	nested 1 --migrate "${@:2}" "$ROOT"/scripts/arm-{kvm-*,el0-escape,trap-overcount}.pmu
	equal "$(sorted "$(named fail | sed 's/script\.arm-kvm-/kvm-arm-/g')")" \
		"$(sorted "$ALWAYS $1 script.arm-el0-escape script.arm-trap-overcount")"
}

@test "6.1 loses the cycle counter's overflow at 2^32, and user code after an overflow" {
	# Only the search meets it, and a check names just the first erratum that it meets.
	HIDDEN=kvm-arm-overflow-stops-el0 deviates "kvm-arm-short-cycles kvm-arm-write-stops-el0" --host-kernel 6.1
	reproduces "kvm-arm-overflow-stops-el0 kvm-arm-short-cycles kvm-arm-write-stops-el0" --host-kernel 6.1
}

@test "6.12 loses the enables in a migration" {
	deviates "kvm-arm-restore-clears kvm-arm-write-stops-el0"
	contains "$(json '.machine["host.kernel"]')" 6.12.
	reproduces "kvm-arm-restore-clears kvm-arm-write-stops-el0"
}

@test "latest has neither" {
	deviates kvm-arm-write-stops-el0 --host-kernel latest
	reproduces kvm-arm-write-stops-el0 --host-kernel latest
}

@test "without VHE a write does not stop the counting of user code" {
	deviates "" --host-kernel latest --host-append kvm-arm.mode=nvhe
	equal "$(json '.machine["host.vhe"]')" 0
}

@test "the long search finds nothing new" {
	nested 0 --host-kernel 6.1 explore.long
	nested 0 --host-kernel latest --append seed=2 explore.long
	for seed in 3 4; do
		nested 0 --host-kernel latest --append "seed=$seed" --host-append kvm-arm.mode=nvhe explore.long
	done
}

@test "a host without KVM is an error that says so" {
	nested 3 --host-kernel 6.1 --host-append kvm-arm.mode=none info.pmu
	contains "$output$stderr" "KVM did not start"
}

@test "a parameter that KVM does not know is refused" {
	nested 2 --host-kernel 6.1 --host-append kvm.no_such=1 info.pmu
	contains "$stderr" "unknown parameter 'kvm.no_such'"
	nested 2 --host-kernel 6.1 --host-append 'kvm.halt-poll-ns=0 kvm_arm.mode=nvhe kvm-arm.mod=nvhe' info.pmu
	contains "$stderr" "unknown parameter 'kvm-arm.mod'"
	nested 2 --host-kernel 6.1 --host-append kvm-arm.mode=nvh info.pmu
	contains "$stderr" "Malformed early option 'kvm-arm.mode'"
}
