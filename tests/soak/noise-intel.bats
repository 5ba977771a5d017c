#!/usr/bin/env bats

load ../common
load ../noise

@test "100 noisy machines raise no false alarm on sim:intel" {
	no_false_alarms sim:intel {1..100}
}

@test "100 noisy machines raise no false alarm on sim:kvm-intel" {
	no_false_alarms sim:kvm-intel {1..100}
}

@test "noise raises none on a hybrid's two kinds of core, or on a PMU that advertises no event" {
	for seed in 1 2 3; do
		exits 0 barepmu run --target sim:hybrid --cpus 2 --set noise=$seed
		exits 4 barepmu run --target sim:vmware --set noise=$seed
	done
}
