# What the end-to-end tests share: `load common` (from tests/soak/, `load ../common`).
# shellcheck disable=SC2016,SC2034,SC2154 # jq has its own $, the tests use these variables, and bats sets status, output and stderr

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BAREPMU_BUILD:-$ROOT/build}
PATH=$BUILD:$PATH
# The simulator then stops at a write to any MSR that the kernel has no business with.
export BAREPMU_GUARD=1

# A file that needs more has a setup of its own.
setup() { cd "$BATS_TEST_TMPDIR" || return; }

# exits STATUS COMMAND...: runs it, leaving standard output in $output and standard error in $stderr.
exits() {
	local expected=$1
	shift
	run --separate-stderr "$@"
	[[ $status == "$expected" ]] && return
	printf '%s\nexited with %s, not %s\n%s\n%s\n' "$*" "$status" "$expected" "${output:0:6000}" "${stderr:0:6000}"
	return 1
}

# on TARGET STATUS ARGUMENT...: a run, whose JSON report is left in $output.
on() { exits "$2" barepmu run --target "$1" --format json "${@:3}"; }

# contains TEXT PART, and lacks TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || { printf 'missing: %s\nfrom: %s\n' "$2" "${1:0:6000}" && false; }
}

lacks() {
	[[ $1 != *"$2"* ]] || { printf 'unwanted: %s\nin: %s\n' "$2" "${1:0:6000}" && false; }
}

# equal SEEN EXPECTED
equal() {
	[[ $1 == "$2" ]] || { printf 'expected: %s\n     saw: %s\n' "$2" "$1" && false; }
}

# says PART: the text report in $output has it, wherever its lines were broken.
says() { contains "$(tr -s ' \n' ' ' <<<"$output")" "$1"; }

# These read the JSON report in $output.
json() { jq -r "$@" <<<"$output"; }

# machine KEY...: those of the machine record.
machine() { json '[.machine[$ARGS.positional[]]] | join(" ")' --args "$@"; }

statuses() { json '[.experiments[].status] | join(" ")'; }

# named STATUS: the experiments that ended so.
named() { json --arg status "$1" '[.experiments[] | select(.status == $status).name] | join(" ")'; }

failed_checks() { json '[.experiments[].checks[] | select(.status == "fail").name] | join(" ")'; }

# status_of EXPERIMENT
status_of() { jq -r --arg name "$1" '.experiments[] | select(.name == $name).status' <<<"$output"; }

# reason_of EXPERIMENT
reason_of() { jq -r --arg name "$1" '.experiments[] | select(.name == $name).reason' <<<"$output"; }

# median_of EXPERIMENT METRIC
median_of() {
	jq -r --arg name "$1" --arg metric "$2" \
		'.experiments[] | select(.name == $name).metrics[] | select(.name == $metric).median' <<<"$output"
}

# files_of PAGE: writes out each block of that page of the manual that names its file.
files_of() { awk '/^```.* file=/ { to = substr($2, 6); next } /^```/ { to = "" } to { print >to }' "$ROOT/docs/$1"; }

# unpacked NAME PACKAGE...: prints the cache folder that holds these packages.
unpacked() { "$ROOT/tools/setup" unpack "$@"; }

# Sets QEMU10 to the folder of QEMU 10's programs, or skips the test on a distribution that has none.
need_qemu10() {
	QEMU10=$("$ROOT/tools/setup" qemu10)
	[[ $QEMU10 ]] || skip "this distribution has no QEMU 10"
}

# need_package PACKAGE...: skips the test without these optional packages of tools/setup.packages.
need_package() {
	local package
	for package; do
		run "$ROOT/tools/setup" has "$package"
		((status != 1)) || skip "$package is not installed"
		equal "$status $output" "0 "
	done
}

is_x86_host() { [[ $(uname -m) == x86_64 ]]; }

need_x86_host() {
	is_x86_host || skip "only an x86-64 host has GNU-EFI, GRUB, Linux, QEMU and libpfm4's tables for x86"
}

need_kvm() {
	[[ -r /dev/kvm && -w /dev/kvm ]] || skip "/dev/kvm is not available"
}

# program NAME: makes standard input a bash script in $BATS_TEST_TMPDIR/bin, to stand in for a real program.
program() {
	mkdir -p "$BATS_TEST_TMPDIR/bin"
	{ echo '#!/bin/bash' && cat; } >"$BATS_TEST_TMPDIR/bin/$1"
	chmod +x "$BATS_TEST_TMPDIR/bin/$1"
}

# eventually COMMAND...: tries it for up to two minutes.
eventually() {
	local end=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < end)) || { echo "never came true: $*" && return 1; }
		sleep 0.05
	done
}
