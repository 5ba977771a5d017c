# What the tests of the POWER image share.
# shellcheck disable=SC2154,SC2016

# fact_of EXPERIMENT NAME
fact_of() { json --arg name "$1" --arg fact "$2" '.experiments[] | select(.name == $name).facts[] | select(.name == $fact).value'; }

# Prints "STATUS EXPERIMENT CHECK" for each check that did not pass. Which bug the search meets first is no matter.
findings() {
	json '.experiments[] | .name as $name | .checks[] | select(.status != "pass") | "\(.status) \($name) \(.name)"' |
		sed 's/\(explore\.[a-z]*\) .*/\1 any/' | LC_ALL=C sort
}

# keeps_to_list TARGET QEMU: the default run is complete, and finds just what is stored for that version of QEMU, or
# beyond the last list for that. A version between two lists has all that they share. With BAREPMU_UPDATE=1 it writes the list.
keeps_to_list() {
	local version older newer lists=$ROOT/tests/fixtures/power
	version=$("$2" --version | sed -nE '1s/.*version ([0-9]+\.[0-9]+).*/\1/p')
	on "$1" 1 --qemu "$2"
	equal "$(json '"\(.complete) \(.machine.pmu) \(.machine.environment)"')" "true power9 virtual"
	[[ -z ${BAREPMU_UPDATE-} ]] || findings >"$lists/qemu-$version.txt"
	older=$(printf '%s\n' "$lists"/qemu-*.txt "$lists/qemu-$version.txt.x" | sort -V | grep -B1 '\.x$' | head -n 1)
	newer=$(printf '%s\n' "$lists"/qemu-*.txt "$lists/qemu-$version.txt.x" | sort -V | grep -A1 '\.x$' | tail -n 1)
	if [[ -e $lists/qemu-$version.txt || ! -e $newer ]]; then
		findings | diff "$older" -
	else
		equal "$(grep -Fxf "$older" "$newer" | grep -Fxvf <(findings))" ""
	fi
}

# script_passes TEXT [ARGUMENT]...
script_passes() {
	printf '%s\n' "$1" >"$BATS_TEST_TMPDIR/test.pmu"
	shift
	exits 0 barepmu run --format json "$BATS_TEST_TMPDIR/test.pmu" "$@"
}
