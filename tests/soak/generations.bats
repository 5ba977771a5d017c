#!/usr/bin/env bats
# The older PMUs in their other versions, and under noise.

load ../common

@test "every other version passes" {
	for model in p5:1 winchip:1 p6:1 p6:2 pentium-m:1 netburst:2 netburst:3 shanghai:1; do
		exits 0 barepmu run --target "sim:${model%:*}" --set "version=${model#*:}" --strict
	done
}

@test "noise raises no false alarm" {
	for model in p5 cyrix winchip p6 pentium-m netburst k7 barcelona shanghai; do
		for seed in 1 2 3 4 5 6; do
			exits 0 barepmu run --target "sim:$model" --set "noise=$seed"
		done
	done
}

@test "a spin with interrupts off costs the 32-bit image one experiment" {
	printf '%s\n' 'experiment spin' 'run(asm("cli; 1: jmp 1b"))' 'expect 1' 'experiment next' 'expect 1 == 1' >spin.pmu
	on sim:p6 3 --append timeout=1 spin.pmu
	contains "$(reason_of script.spin)" "hang at 'jmp 1b'"
	equal "$(status_of script.next)" pass
}
