#!/usr/bin/env bats
# The tables of groups and errata name experiments, checks and metrics by strings. These hold them against the images.

load common

# rows KIND: that kind of line from the tables, without the kind.
rows() { sed -n "s/^$1 //p" <<<"$TABLES" | sort -u; }

# all_among PAIRS: each line of input, a pair of globs, matches one of the pairs. There must be some.
all_among() {
	local glob pair tried=0 missed=0
	while read -r glob; do
		tried=$((tried + 1))
		while read -r pair; do
			# shellcheck disable=SC2053 # it is a glob
			[[ $pair != $glob ]] || continue 2
		done <<<"$1"
		echo "no run gave: $glob"
		missed=1
	done
	((tried && !missed))
}

# logged KIND LIST: "EXPERIMENT NAME" for each of the checks or metrics of the experiments that those rows name.
logged() {
	local names machine
	names=$(rows "$1" | cut -d' ' -f1 | grep -vx '\*' | sort -u)
	for machine in "${@:3}"; do
		# shellcheck disable=SC2086 # a target and its options
		barepmu list --target ${machine%% *} experiments | awk '{ print $1 }' | grep -xf <(echo "${names//\*/.*}") |
			xargs barepmu run --format json --append samples=9 --append sequences=1 --target $machine |
			jq -r --arg list "$2" '.experiments[] | .name + " " + .[$list][].name'
	done | sort -u
}

setup() {
	TABLES=$("$BUILD/tests/tables")
}

@test "every experiment of every image has its group's row, and every row has an experiment" {
	groups=$(for target in sim:intel sim:p5 sim:power9 qemu:arm64; do
		barepmu list --target "$target" experiments
	done | grep -oE '^[a-z][^ .]*\.' | tr -d . | sort -u)
	equal "$(rows group | cut -d' ' -f1)" "$groups"
}

@test "the figures that the groups name are in real logs" {
	rows figure | all_among "$(logged figure metrics sim:intel sim:power9 qemu:arm64)"
}

@test "the experiments and checks that the errata name are in real logs" {
	# This one spins for 2^31 cycles, and makes the check of the same name in overflow.lengths.
	TABLES=$(grep -v '^erratum overflow.half-range ' <<<"$TABLES")
	# No experiment of an image makes this one. arm-qemu.bats sees it in a script's log.
	TABLES=$(grep -vx 'erratum script\.\* prompt-overflow' <<<"$TABLES")
	rows erratum | all_among "$(logged erratum checks 'sim:intel --cpus 2' sim:amd sim:power9 qemu:arm64 'sim:arm64 --migrate')"
}

@test "every experiment that the host's code names is in an image" {
	groups=$(rows group | cut -d' ' -f1 | paste -sd'|')
	grep -rohE "\"($groups)\.[a-z-]+\"" "$ROOT/host" | tr -d '"' | sort -u |
		all_among "$(barepmu list experiments | awk '{ print $1 }')"
}

@test "a script can name the PMU of every simulated target" {
	local pmus
	pmus=$(cat "$BUILD"/barepmu-sim-*.elf | LC_ALL=C grep -aoP 'target\tsim:[^\t]+\t[^\t]+\t\K[^\t]+' | sort -u)
	contains "$pmus" netburst
	{ echo "experiment names" && xargs printf 'expect pmu != "%s"\n' <<<"$pmus"; } >"$BATS_TEST_TMPDIR/names.pmu"
	exits 0 barepmu check "$BATS_TEST_TMPDIR/names.pmu"
}
