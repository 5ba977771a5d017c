#!/usr/bin/env bats
# The opt-in long run.

load ../common

@test "100,000 overflows, none lost or doubled" {
	for target in sim:intel sim:amd; do
		exits 0 barepmu run --target "$target" --strict --log long.log overflow.long
		(($(grep -c "progress overflow.long" long.log) >= 30))
	done
}

# Both passes have 10,000 bursts. A slow machine that says nothing during the second is taken for a dead one.
@test "the pass without overflows, which counts another device's NMIs, logs its progress too" {
	exits 0 barepmu run --target sim:intel --fault steady-foreign-nmis --log long.log overflow.long
	(($(grep -c "progress overflow.long" long.log) >= 70))
	[[ $output == *"see overflow.long causeless"* ]]
}
