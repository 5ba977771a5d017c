#!/usr/bin/env bats
# The tools of tests/soak/mutants.bats.
# shellcheck disable=SC2154

load common

# The tool keeps its results beside itself. This copy of it mutates one small file.
setup() {
	is_x86_host || skip "the differential loads the simulator's objects, which are x86-64's"
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BUILD/mutants/run" "$BUILD/mutants/healthy.so" .
	sed 's|^sources=.*|sources=sim/x86/families/select.c|' "$BUILD/mutants/recipe" >recipe
}

@test "the differential finds nothing between the healthy model and itself" {
	exits 0 "$BUILD/mutants/differ" "$BUILD/mutants/healthy.so" ./healthy.so
	equal "$output" ""
}

@test "a seed chooses the mutants, and a name outlasts edits elsewhere in the file" {
	exits 0 ./run --list --count 12
	local first=$output
	contains "$first" "{+!("
	contains "$first" " ^ 0x"
	exits 0 ./run --list --count 12 --seed 2
	[[ $output != "$first" ]]

	{ echo '/* A new line. */' && cat "$ROOT/sim/x86/families/select.c"; } >select.c
	rm -r select-*
	sed -i "s|^sources=.*|sources=$PWD/select.c|" recipe
	exits 0 ./run --list --count 12
	equal "$(cut -d' ' -f1,3- <<<"$output")" "$(cut -d' ' -f1,3- <<<"$first")"
	exits 2 ./run --count 1000
	contains "$stderr" "the models give only"
	exits 2 ./run select-000000
	rm -r select-*
	echo '#error broken' >>select.c
	exits 2 ./run --list --count 12
	contains "$stderr" "select.c does not compile as it stands"
}

@test "a mutant that inverts the OS flag is visible, and noticed" {
	local name
	./run --list --count 1000 2>/dev/null || true
	name=$(grep -l -F '[-select & PERFEVTSEL_OS-]' select-*/result | cut -d/ -f1)
	exits 0 ./run "$name"
	contains "$output" "$name visible, failed ("
	contains "$output" "noticed: 1 of 1"
}

@test "barepmu's own self-test says nothing of whether a PMU can be trusted" {
	run --separate-stderr barepmu run --target sim:intel --format json 'info.*'
	equal "$(status_of info.self-test)" pass
	equal "$(json -c '[.trust[].answer] | unique')" '["not tested"]'
}
