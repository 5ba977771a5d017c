# The test runner and the checks of dependencies and links must themselves be able to fail. The rules for editors.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common

# An inner bats must not inherit this one's state.
runner() { env -i PATH="${PATH#*libexec/bats-core:}" BAREPMU_BUILD="$PWD" JOBS=1 "$ROOT/tests/run" "$@"; }

# unit NAME: standard input becomes the program of tests/unit/mock/NAME.c.
unit() {
	program "$1"
	mkdir -p unit/mock
	mv "bin/$1" unit/mock/
}

@test "the runner is quiet about what passes, and shows what fails" {
	printf '@%s\n' 'test "fine" { echo hidden; }' 'test "left out" { skip; }' >good.bats
	printf '@%s\n' 'test "broken" { echo the reason; false; }' >bad.bats
	exits 0 runner "$PWD/good.bats"
	equal "${lines[-2]}, ${lines[-1]}" "1 skipped, 1 passed, 0 failed"
	lacks "$output" hidden
	exits 1 runner "$PWD/good.bats" "$PWD/bad.bats"
	equal "${lines[-1]}" "1 passed, 1 failed"
	contains "$output" "the reason"
}

@test "a crash, a short run, a hang, and an empty or missing file each count as a failure" {
	unit crash <<<'printf "1..1\nok 1 - a\n"; kill -SEGV $$'
	unit short <<<'printf "1..2\nok 1 - a\n"'
	unit hang <<<'exec sleep 600'
	touch empty.bats
	exits 1 runner tests/unit/mock/{crash,short,missing}.c "$PWD/empty.bats"
	equal "${lines[-1]}" "2 passed, 4 failed"
	exits 1 runner --limit 1 tests/unit/mock/hang.c
	contains "$output" "stopped after 1 s"
}

@test "the runner starts the file that took longest last time first" {
	unit quick <<<'printf "1..1\nok 1\n"'
	unit slow <<<'printf "1..1\nok 1\n"'
	exits 0 runner tests/unit/mock/{quick,slow}.c
	sed -i '/slow/s/^[0-9]*/90/' test-times
	exits 0 runner tests/unit/mock/{quick,slow}.c
	contains "${lines[0]}" slow.c
}

@test "an include against the one-way order is named" {
	mkdir kernel pmu sim lib
	printf '#include "%s"\n' kernel/trap.h lib/types.h version.h >pmu/fine.c
	exits 0 "$ROOT/tools/check-dependencies" .
	echo '#include "pmu/pmu.h"' >kernel/up.c
	printf '#include "%s"\n' ../pmu/pmu.h pmu/counter_math.h >sim/shared.h
	exits 1 "$ROOT/tools/check-dependencies" .
	contains "$output" "kernel/up.c:1: pmu/pmu.h: kernel/ must not depend on pmu/"
	equal "${#lines[@]}" 3
}

@test "a link to a missing file or heading is named" {
	mkdir docs
	printf '%s\n' '# One' "## The host's \`run=\` key" '```' '# Code' '[x](quoted.md)' '```' >docs/a.md
	printf '%s\n' '# Top' '[a](docs/a.md#the-hosts-run-key) [b](#top) [c](https://example.org/x#y)' >good.md
	exits 0 "$ROOT/tools/check-links" good.md docs/a.md
	printf '%s\n' '| [a](docs/a.md#code) | [two' 'lines](b.md) [c](#one) |' >bad.md
	exits 1 "$ROOT/tools/check-links" bad.md good.md
	equal "$output" "$(printf 'bad.md: %s\n' 'docs/a.md#code: no such heading' 'b.md: no such file' '#one: no such heading')"
}

@test "compile_commands.json has every source, and a command of each kind compiles" {
	local command
	make --silent -C "$ROOT" -o "$BUILD/include/version.h" BUILD="$BUILD" COMPILE_COMMANDS="$PWD/all.json" "$PWD/all.json"
	equal "$(comm -23 <(cd "$ROOT" && find -- */ -name '*.c' ! -path 'build/*' | sort) <(jq -r '.[].file' all.json | sort))" ""
	jq -r 'map(select(.file | endswith(".c")).command) | unique_by(sub(" -c .*"; ""))[]' all.json >commands
	contains "$(<commands)" --target=powerpc64
	is_x86_host || sed -i /windows/d commands
	while read -r command; do
		exits 0 env -C "$ROOT" sh -c "$command -fsyntax-only"
	done <commands
}
