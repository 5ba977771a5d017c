#!/usr/bin/env bats
# The suite is itself tested, on mutants of the healthy models. docs/faults.md has the method.

load ../common

setup() { is_x86_host || skip "the differential loads the simulator's objects, which are x86-64's"; }

@test "the default suite notices at least nine in ten of the mutants that a guest can see" {
	"$BUILD/mutants/run" --jobs "$(nproc)" >"$BUILD/mutants/report" || {
		grep -A1 --no-group-separator -E '^\S+ visible, (survived|erred|hung|crashed)' "$BUILD/mutants/report"
		tail -n 3 "$BUILD/mutants/report"
		false
	}
}

@test "every check of sim:intel and sim:amd misses under some planted fault" {
	"$BUILD/mutants/run" --jobs "$(nproc)" --checks
}
