#!/usr/bin/env bats
# POWER: slow firmware, and noise.
# shellcheck disable=SC2154

load ../common

@test "SLOF boots the image, and its RTAS powers off" {
	exits 0 timeout 300 qemu-system-ppc64 -nodefaults -nic none -display none -serial stdio -M pseries \
		-kernel "$BUILD/barepmu-ppc64.elf" -append "end=poweroff run=info.pmu" </dev/null
	contains "$output" "ok 1 - info.pmu"
}

@test "skid and jitter raise no false alarm" {
	for seed in 1 2 3; do
		for model in power4 power6 power7 power8e power9 power9-kvm power10; do
			exits 0 barepmu run --target "sim:$model" --set "noise=$seed"
		done
	done
}
