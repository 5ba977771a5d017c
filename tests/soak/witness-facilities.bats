#!/usr/bin/env bats
# Linux and perf check the models' PEBS, LBRs and top-down metrics, on the loop of tests/witness/calls.S.
# shellcheck disable=SC2154 # boot_linux sets log
load ../common
load ../processors
load ../witness

# profile KINDS DRIVER [OPTION]...: KINDS lists what tests/witness/init.c is to record. The loop's labels replace their
# addresses in $log.
profile() {
	LINUX_OPTIONS+=" record=$1" boot_linux 1 "${@:2}"
	lacks "$output" "unchecked MSR"
	lacks "$output" "Call Trace"
	lacks "$output" "NMI received"
	log=$(tr -d '\r' <<<"$log" | sed -E "$(llvm-nm "$BUILD/tests/witness/calls" | sed -E 's,^0*(\S+) . (\S+),s/\\b(0x)?\1\\b/\2/g,')")
}

# samples KIND: perf script's lines for that recording.
samples() { sed -n "/^begin $1\$/,/^end $1\$/{//!p}" <<<"$log"; }

# Each period is prime to the loop's length, so samples fall on each instruction that makes the event. An interrupt
# would give the instruction after it, and so `decrement` for a branch.
precise_addresses_are_right() {
	equal "$(samples instructions | grep -v ffff | awk '{ print $1 }' | sort | uniq -c | awk '$1 >= 10 { print $2 }' | xargs)" \
		"branch call decrement return"
	equal "$(samples branches | awk '{ print $1 }' | sort | uniq -c | xargs)" "20 branch 20 call 20 return"
}

# branches_are_right DEPTH: each stack is full, and is the loop's three branches from the newest back.
branches_are_right() {
	local stack stacks=0 cycle="branch/call return/decrement call/return "
	while read -r stack; do
		stacks=$((stacks + 1))
		equal "$(wc -w <<<"$stack")" "$1"
		contains "$(yes "$cycle" | head -n 12 | tr -d '\n')" "$stack"
	done < <(samples stacks | sed -E 's,([^ /]+/[^ /]+)/\S*,\1,g; s/ +/ /g')
	equal "$stacks" 8
}

@test "perf's precise samples and branch stacks are right on sim:intel" {
	profile precise,stacks "PEBS fmt4+-baseline, " --target sim:intel
	contains "$log" "Architectural LBR"
	precise_addresses_are_right
	branches_are_right 32
}

@test "perf's branch stacks are right on sim:amd" {
	profile stacks "AMD PMU driver" --target sim:amd
	branches_are_right 16
}

# Linux knows a legacy LBR, the older formats' events and the metrics only by the model's number.
@test "a Haswell has PEBS format 2, and a legacy LBR that freezes by DEBUGCTL" {
	profile precise,stacks "PEBS fmt2+, " --cpuid "$(dump_of Haswell-E)"
	precise_addresses_are_right
	branches_are_right 16
}

@test "a Cascade Lake has PEBS format 3, and a legacy LBR that freezes by the status" {
	profile precise,stacks "PEBS fmt3+, " --cpuid "$(dump_of "Cascade Lake")"
	precise_addresses_are_right
	branches_are_right 32
}

@test "a Westmere's format 1 has no eventing address, so Linux finds it by the LBR" {
	profile precise "PEBS fmt1+, " --cpuid "$(dump_of "Westmere Gulftown")"
	precise_addresses_are_right
}

@test "an Ice Lake's metrics give perf the loop's slots" {
	profile metrics "Icelake events" --cpuid "$(dump_of "Ice Lake server")"
	# The model has four slots for an instruction, of which one retires, and loses one to the front end at each branch.
	for expected in slots:32000000 topdown-retiring:8000000 topdown-fe-bound:6000000 topdown-be-bound:18000000; do
		seen=$(grep -oP "^\d+(?=,,${expected%:*})" <<<"$log")
		((seen * 100 / ${expected#*:} >= 97 && seen * 100 / ${expected#*:} <= 102)) || equal "$seen" "$expected"
	done
}
