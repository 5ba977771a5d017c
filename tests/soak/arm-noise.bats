#!/usr/bin/env bats

load ../common
load ../noise

@test "100 noisy machines raise no false alarm on sim:arm64" {
	no_false_alarms sim:arm64 {1..100}
}
