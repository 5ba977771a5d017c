#!/usr/bin/env bats
# The opt-in long run.

load ../common

@test "100,000 overflows, none lost or doubled" {
	for target in sim:intel sim:amd; do
		exits 0 barepmu run --target "$target" --strict --log long.log overflow.long
		(($(grep -c "progress overflow.long" long.log) >= 30))
	done
}
