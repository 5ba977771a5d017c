# reproduces FAULT TARGET CHECK [OPTION]...: the search alone finds the fault by that check (or by any, for -), and its
# script is confirmed, has at most 25 statements, fails with the fault and passes without.
# shellcheck disable=SC2154
reproduces() {
	local fault=$1 target=$2 check=$3 script=$BATS_TEST_TMPDIR/$1-${2#sim:}.pmu
	shift 3
	exits 1 barepmu run --target "$target" --fault "$fault" "$@" --format script explore.sequences
	printf '%s\n' "$output" >"$script"
	[[ $check == - ]] || contains "$output" "experiment explore-sequences-$check"$'\n'
	lacks "$output" "this may pass"
	(($(grep -c '^[^#]' "$script") <= 25))
	exits 1 barepmu run --target "$target" --fault "$fault" "$@" "$script"
	exits 0 barepmu run --target "$target" "$@" "$script"
}

# The lines of planted_faults that the search is meant for.
searchable_faults() {
	planted_faults | grep -E ' sim:(intel|amd) (register\.[a-z-]+|count\.gates|overflow\.[a-z-]+) fail$'
}

# Prints "FAULT TARGET" for each mark in `barepmu list faults`.
marked_faults() {
	local fault targets
	barepmu list faults | sed -nE 's/^([^ ]+) .*\(explore finds it on ([^ ]+)\) \[.*/\1 \2/p' |
		while read -r fault targets; do
			tr , '\n' <<<"$targets" | sed "s/^/$fault /"
		done
}

search_finds() {
	local status=0
	barepmu run --target "$2" --fault "$1" explore.sequences >/dev/null 2>&1 </dev/null || status=$?
	((status == 1))
}
