# Runs under noise, judged against the same machine without it.
# shellcheck disable=SC2154

# shifted SEED COST: within 3% of that, as a real machine's costs shift from boot to boot.
shifted() { echo $(($2 * (970 + $(cksum <<<"$1 $2" | cut -d' ' -f1) % 61) / 1000)); }

# within_2_percent SEEN TRUTH
within_2_percent() {
	((50 * ($1 - $2) <= $2 && 50 * ($2 - $1) <= $2)) || { echo "a median of $1 is not within 2% of $2" && false; }
}

# The skips of a quiet run.
usual_skips() {
	on "$1" 0 >&2
	named skip
}

# no_false_alarm TARGET SEED USUAL-SKIPS: leaves the log in the test's folder, as SEED.log.
no_false_alarm() {
	local rdpmc rdmsr direct=rdpmc other=rdmsr extra=0
	# Arm's selected route also has a write of PMSELR, at its usual cost, and an ISB.
	[[ $1 != sim:arm64 ]] || direct=mrs other=selected extra=31
	rdpmc=$(shifted "$2" 137) rdmsr=$(shifted "$2" 213)
	run --separate-stderr barepmu run --target "$1" --set "rdpmc=$rdpmc,rdmsr=$rdmsr,noise=$2" --format json \
		--log "$BATS_TEST_TMPDIR/$2.log"
	echo "$1 noise=$2"
	json -c '.experiments[] | {name, check: .checks[] | select(.status == "fail" or .status == "error")}'
	((status != 3)) || { json -c 'del(.machine) | .experiments |= map(select(.status == "error") | del(.metrics))' && echo "$stderr"; }
	equal "$status" 0 && equal "$(named skip)" "$3" && within_2_percent "$(median_of cost.read "$direct")" "$rdpmc" &&
		within_2_percent "$(median_of cost.read "$other")" $((rdmsr + extra))
}

# no_regression SEED SEED: either serves as the other's baseline.
no_regression() {
	exits 0 barepmu compare "$BATS_TEST_TMPDIR/$1.log" "$BATS_TEST_TMPDIR/$2.log" &&
		exits 0 barepmu compare "$BATS_TEST_TMPDIR/$2.log" "$BATS_TEST_TMPDIR/$1.log"
}

# no_false_alarms TARGET SEED...
no_false_alarms() {
	local target=$1 skips seed previous=$2 bad=
	shift
	skips=$(usual_skips "$target")
	for seed; do
		no_false_alarm "$target" "$seed" "$skips" && no_regression "$previous" "$seed" && previous=$seed || bad+=" $seed"
	done
	equal "bad seeds:$bad" "bad seeds:"
}
