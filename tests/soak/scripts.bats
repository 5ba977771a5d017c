#!/usr/bin/env bats
# No shipped script may raise a false alarm on a healthy, noisy machine. Only a real KVM can run the last.

load ../common
load ../nested

sweep() {
	for seed in {1..100}; do
		exits 0 barepmu run --target "$1" --set "noise=$seed" --append samples=3 "$ROOT"/scripts/*.pmu
	done
}

@test "the scripts pass on 100 noisy Intel machines" {
	sweep sim:intel
}

@test "the scripts pass on 100 noisy AMD machines" {
	sweep sim:amd
}

@test "the page's forced emulation is counted by the KVM of 6.12, and not by that of 5.10" {
	need_x86_host
	need_debian_kernels
	files_of scripts.md
	nested 0 --host-append kvm.force_emulation_prefix=1 kvm.pmu script.forced-emulation
	nested 1 --host-append kvm.force_emulation_prefix=1 --host-kernel 5.10 kvm.pmu script.forced-emulation
}
