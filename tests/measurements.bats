#!/usr/bin/env bats
# The kernel recovers, by measuring alone, what the simulator was told.

load common

recovers_costs() {
	on "$1" 0 --set "rdpmc=$2,rdmsr=$3,wrmsr=$4,apic=$5,skid=$6" \
		cost.{read,write,unmask} overflow.skid
	equal "$(json '[.experiments[].metrics[] | select(.name | startswith("rdpmc")).median] | unique | .[]')" "$2"
	equal "$(json '[.experiments[].metrics[] | select(.name | startswith("rdmsr")).median] | unique | .[]')" "$3"
	equal "$(json '[.experiments[] | select(.name == "cost.write").metrics[].median] | unique | .[]')" "$4"
	equal "$(json '[.experiments[] | select(.name == "cost.unmask").metrics[].median] | unique | .[]')" "$5"
	equal "$(median_of overflow.skid skid)" "$6"
}

@test "costs and skid come back exactly on Intel" {
	recovers_costs sim:intel 37 113 211 59 9
	recovers_costs sim:intel 2 40001 3 977 0
}

@test "costs and skid come back exactly on AMD" {
	recovers_costs sim:amd 37 113 211 59 9
	recovers_costs sim:amd 12345 7 100003 5 9999
}

@test "a slower delivery shows in the round trip and its entry, and in the missing time" {
	for target in sim:intel sim:amd; do
		local before=()
		on "$target" 0 --set pmi=321 cost.interrupt
		for metric in round-trip entry handler return missing-time; do
			before+=("$(median_of cost.interrupt "$metric")")
		done
		on "$target" 0 --set pmi=821 cost.interrupt
		equal "$(median_of cost.interrupt round-trip)" $((before[0] + 500))
		equal "$(median_of cost.interrupt entry)" $((before[1] + 500))
		equal "$(median_of cost.interrupt handler)" "${before[2]}"
		equal "$(median_of cost.interrupt return)" "${before[3]}"
		equal "$(median_of cost.interrupt missing-time)" $((before[4] + 500))
	done
}

@test "a host's interrupt raises the maximum, and never lowers the minimum" {
	on sim:kvm-intel 0 cost.{read,write,unmask,interrupt} virtual.tasks
	equal "$(json '[.experiments[].metrics[] | select(.min < 0 or (.min < .median - 30)).name] | join(" ")')" ""
	(($(json '[.experiments[].metrics[] | select(.max > .median + 1000)] | length') > 5))
}

@test "there is a p99 only from 100 samples up" {
	on sim:intel 0 cost.read
	equal "$(json -c '[.experiments[].metrics[] | [.samples, .p99]] | unique')" "[[51,null]]"
	on sim:intel 0 --set rdmsr=113 --append samples=100 cost.read
	equal "$(json -c '.experiments[].metrics[] | select(.name == "rdmsr") | [.samples, .p99, .copies]')" "[100,113,4]"
}

@test "the clock's ratio is right however long a read takes, counted or not" {
	for target in sim:intel sim:kvm-intel; do
		on $target 0 --set rdpmc=20000 cost.clock cost.interrupt
		equal "$(median_of cost.clock core-cycles)" 1000
	done
	# The host's cycles do not count, so all of the round trip is missing.
	local gap=$(($(median_of cost.interrupt round-trip) - $(median_of cost.interrupt missing-time)))
	((gap > -50 && gap < 50))
	# With this seed, stalls hit most of the stretches from which a period's ticks are taken.
	on sim:intel 0 --set noise=6 cost.clock cost.interrupt
	(($(median_of cost.interrupt missing-time) > 0))
}

@test "a slow access is timed singly, and each figure within about a second" {
	on sim:intel 0 --set apic=1000000 --append samples=4096 cost.unmask
	equal "$(json -c '[.experiments[].metrics[].median] | unique')" "[1000000]"
	equal "$(json -c '[.experiments[].metrics[:2][] | [.name, .copies, (.samples / 100 | round)]]')" \
		'[["unmask",1,10],["unmask-changed",2,5]]'
}

@test "a halt ends, and HLT counts once, though accesses outlast the usual timer" {
	on sim:intel 0 --strict --set rdpmc=1000000,rdmsr=1000000,wrmsr=1000000,pmi=1000000,apic=1000000 count.halt
}

@test "accesses and interrupts are priced on cycles first" {
	on sim:intel 0 cost.{read,write,unmask,interrupt}
	equal "$(json '[.experiments[].checks[0].observed | select(contains("cycles"))] | length')" 4
}

@test "nothing is priced on a counter that stands still" {
	on sim:intel 1 --fault emulator-msr-reads-zero 'cost.*'
	equal "$(json -c '[.experiments[].status] | unique')" '["fail"]'
	equal "$(json '[.experiments[].metrics[]] | length')" 0
}

@test "lapic=x2apic only leaves a note where there is no x2APIC" {
	on sim:p6 0 --append lapic=x2apic --strict cost.unmask cost.interrupt
	equal "$(json '.machine.apic') $(status_of cost.unmask) $(status_of cost.interrupt)" "xapic pass pass"
	contains "$(json '.notes[]')" "no x2APIC"
}

@test "the suite passes on a PMU that is narrow, small, slow and skids" {
	exits 0 barepmu run --target sim:intel --set width=32,counters=2,skid=10000,rdpmc=90000,rdmsr=200000,wrmsr=300000,apic=50000,pmi=700000
}

@test "counters that firmware holds are left alone, unless taken over" {
	on sim:intel 0 --fault firmware-holds-fixed-ctrs info.pmu count.gates
	contains "$output" "FIXED_CTR_CTRL=0x330"
	local cases
	cases=$(json '.experiments[1].checks[0].observed')
	on sim:intel 0 --fault firmware-holds-fixed-ctrs --append takeover=1 info.pmu count.gates
	contains "$cases" "(20 cases)"
	contains "$(json '.experiments[1].checks[0].observed')" "(24 cases)"
}

@test "every fixed counter is counted on, or named as untested" {
	on sim:intel 0 --set version=6,counters=2,fixed=8 count.{exact,events}
	equal "$(statuses)" "pass pass"
	contains "$(json '.experiments[].checks[] | select(.name == "advances").observed')" "(9 cases)"
	equal "$(json '.notes[]')" "fixed7 is untested: barepmu knows no event that it counts"

	exits 1 barepmu run --target sim:hybrid --cpus 2 --append cpu=1 --fault dead-top-down-counters \
		--log dead.log count.exact
	contains "$(grep ' check .* advances fail ' dead.log)" " counters=fixed4,fixed5,fixed6 "
}

@test "a built-in experiment says when it had to try again" {
	on sim:intel 0 --fault sometimes-lost-interrupt overflow.periods overflow.reload
	contains "$(json '.experiments[].facts[] | select(.name == "runs-disagreed").value')" "a try went wrong and was repeated on "
}
