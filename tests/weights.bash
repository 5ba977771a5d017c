# The instrument's weight in figures that are the same on every run: for `make bench`, and for the tests that guard them.

# With these a tick of the simulator is an instruction.
UNIT_COSTS=rdpmc=1,rdmsr=1,wrmsr=1,apic=1,pmi=0

# metric NAME RUN-ARGUMENTS...
metric() {
	barepmu run --format json "${@:2}" 2>/dev/null |
		jq -e --arg name "$1" '.experiments[].metrics[] | select(.name == $name).median'
}

# handler_instructions TARGET [SETTINGS]: from NMI entry to IRET.
handler_instructions() { metric round-trip --target "$1" --set "$UNIT_COSTS${2:+,$2}" cost.interrupt; }

# sampler_instructions TARGET: from entry to return, for each interrupt of a script's sample().
sampler_instructions() {
	local costs=$UNIT_COSTS
	[[ $1 == sim:arm64 || $1 == sim:power* ]] && costs=${costs/apic=1,/}
	metric sampler --target "$1" --set "$costs" "$ROOT/tests/bench/sampler.pmu"
}

# handler_accesses TARGET [SETTINGS]: each shows as 1,000 ticks more.
handler_accesses() {
	local plain slow
	plain=$(handler_instructions "$@") &&
		slow=$(metric round-trip --target "$1" --set "${UNIT_COSTS//=1/=1001}${2:+,$2}" cost.interrupt) &&
		echo $(((slow - plain) / 1000))
}

# It prints nothing unless every count is exact after the subtraction.
window_instructions() {
	barepmu run --format json --strict --target "$1" count.exact 2>/dev/null |
		jq -e 'select(.verdict == "pass").experiments[].metrics[] | select(.name == "harness-overhead").median'
}

# default_run LOG: prints exits, instructions and the log's bytes.
default_run() {
	local messages
	messages=$(BAREPMU_GUARD='' barepmu run --target sim:intel --strict --verbose --log "$1" 2>&1 >/dev/null) &&
		echo "$(sed -n 's/.*exits=\([0-9]*\) instructions=\([0-9]*\).*/\1 \2/p' <<<"$messages") $(wc -c <"$1")"
}
