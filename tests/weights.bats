#!/usr/bin/env bats
# The budgets that do not depend on the host's speed. `make bench` has the others.

load common
load weights

# between SEEN LEAST MOST
between() { ((${1:-0} >= $2 && $1 <= $3)) || { echo "saw '$1', not $2 to $3" && false; }; }

@test "the minimal handler takes at most 26 instructions, or 40 with an x2APIC" {
	between "$(handler_instructions sim:intel)" 10 26
	between "$(handler_instructions sim:intel apic-mode=4)" 10 40
}

@test "the usual handler takes at most 200 instructions on each architecture" {
	for target in sim:intel sim:amd sim:p6 sim:arm64 sim:power9; do
		echo $target
		between "$(sampler_instructions $target)" 50 200
	done
}

@test "the usual handler can be weighed where a stop loses the last overflow" {
	between "$(sampler_instructions sim:power8e)" 50 250
	between "$(sampler_instructions sim:netburst)" 50 700
}

@test "the minimal handler makes no access that the hardware does not require" {
	equal "$(handler_accesses sim:intel)" 3
	equal "$(handler_accesses sim:amd version=2)" 1
}

@test "a counted window holds at most 10 of the harness's instructions, and they cancel" {
	between "$(window_instructions sim:intel)" 1 10
	between "$(window_instructions sim:amd)" 1 10
}

@test "the default run passes without a warning, inside its budgets" {
	read -r exits instructions bytes <<<"$(default_run log)"
	between "$exits" 1 90000
	between "$instructions" 1 700000000
	between "$bytes" 1 $((64 * 1024))
}

@test "x86-64's code and constants are under 400 KB" {
	between "$(llvm-size "$BUILD/barepmu-x86_64.elf" | awk 'NR == 2 { print $1 }')" 1 399999
}
