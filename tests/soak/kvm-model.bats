#!/usr/bin/env bats
# The models against Linux's own KVM. BAREPMU_UPDATE=1 also stores the logs, for tests/kvm-model.bats.

load ../common
load ../kvm-model

differs_as_listed() {
	local log=$BATS_TEST_TMPDIR/real.log
	exits 0 barepmu run --target "nested:kvm-$1" --host-kernel "${MODELLED[$1]}" --host-append nmi_watchdog=1 --log "$log"
	[[ -z ${BAREPMU_UPDATE-} ]] || cp "$log" "$(stored_log "$1")"
	equal "$(differences_from "$1" "$log")" "$(listed_differences "$1")"
}

@test "sim:kvm-amd differs from real KVM in what is listed, and in all of that" { differs_as_listed amd; }

@test "sim:kvm-intel differs from real KVM in what is listed, and in all of that" { differs_as_listed intel; }
