# Proves catches from the simulator's catalog, so that a new fault needs no new test. Load it after `common`.

# Prints "FAULT TARGET EXPERIMENT VERDICT" for each x86 or Arm fault on each of its targets.
planted_faults() {
	local fault targets experiment verdict target
	barepmu list faults | sed -E 's/^([^ ]+) .* \[([^ ]+) (fail|warn)s on ([^ ]+)\]$/\1 \4 \2 \3/' |
		while read -r fault targets experiment verdict; do
			for target in ${targets//,/ }; do
				[[ $target == sim:power* ]] || echo "$fault $target $experiment $verdict"
			done
		done
}

# The options that a group of experiments needs, such as "smp --cpus 2".
NEEDS=$("$BUILD/tests/tables" | sed -n 's/^group //p')

# is_caught FAULT TARGET EXPERIMENT VERDICT [OPTION]...: an error or a time-out is no catch.
# It runs hundreds of times, so it starts nothing but barepmu.
is_caught() {
	local fault=$1 target=$2 experiment=$3 verdict=$4 report status=0 expected=0
	shift 4
	# shellcheck disable=SC2086 # several words
	[[ $'\n'$NEEDS =~ $'\n'${experiment%%.*}\ ([^$'\n']*) ]] && set -- "$@" ${BASH_REMATCH[1]}
	[[ $fault == *top-down-counters* ]] && set -- "$@" --cpus 2 --append cpu=1
	[[ $fault == old-address-reads-zero ]] && set -- "$@" --set version=6
	[[ $verdict == fail ]] && expected=1
	set -- barepmu run --target "$target" --fault "$fault" "$@" "$experiment"
	report=$("$@" --format csv 2>/dev/null </dev/null) || status=$?
	[[ $status == "$expected" && $report == *,experiment,"$experiment",[0-9],,"$verdict",* ]] && return
	echo "$*: exit status $status and '$(grep ,experiment, <<<"$report" | cut -d, -f6 | xargs)', not $expected and '$verdict'"
	return 1
}

# all_caught PATTERN [OPTION]...: every line of planted_faults that matches, and there must be one.
all_caught() {
	local pattern=$1 tried=0 missed=0 fault target experiment verdict
	shift
	while read -r fault target experiment verdict; do
		tried=$((tried + 1))
		is_caught "$fault" "$target" "$experiment" "$verdict" "$@" || missed=$((missed + 1))
	done < <(planted_faults | grep -P "$pattern")
	echo "$missed of $tried missed"
	((tried > 0 && missed == 0))
}
