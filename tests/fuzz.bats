#!/usr/bin/env bats
# Each fuzzer, briefly and from a fixed seed. `make fuzz` runs them at length.
# shellcheck disable=SC2154

load common

# fuzz NAME RUNS
fuzz() {
	local dictionary=()
	[[ -f $ROOT/tests/fuzz/$1.dict ]] && dictionary=("-dict=$ROOT/tests/fuzz/$1.dict")
	exits 0 "$BUILD/fuzz/$1" -seed=1 -runs="$2" -timeout=60 -max_len=8192 -close_fd_mask=3 -artifact_prefix="$BUILD/fuzz/$1-" \
		"${dictionary[@]}" "$BATS_TEST_TMPDIR" "$BUILD/fuzz/$1.seeds"
	contains "$stderr" "Done $2 runs"
}

@test "the script compiler survives any bytes" {
	fuzz script 10000
}

@test "the interpreter survives any sound script" {
	fuzz interpreter 4000
}

@test "the options of a snippet survive any bytes" {
	fuzz snippet 1000
}

@test "the log reader survives any bytes" {
	fuzz log 1000
}
