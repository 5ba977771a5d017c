#!/usr/bin/env bats
# The simulated POWER processors, and the faults that can be planted in them.
# shellcheck disable=SC2154,SC2016

load common
load faults
load power

passes() {
	on "sim:$1" 0 --strict
	equal "$(json '"\(.machine.pmu) \(.machine.environment)"')" "${1%-kvm} simulated"
}

@test "sim:power4 passes, with eight counters" {
	passes power4
	equal "$(fact_of register.abilities pmc8)" "write yes, freeze yes, filter yes, interrupt yes"
}

@test "sim:power6 passes, finds PMC5's limits, and samples it by polling" {
	passes power6
	equal "$(fact_of register.abilities pmc5)" "write no, freeze no, filter no, interrupt no"
	equal "$(status_of virtual.sample)" pass
	contains "$(fact_of virtual.sample method)" "polled every 20 us"
	contains "$(json .notes)" "refused: pmc5 cannot interrupt"
	equal "$(fact_of virtual.sample refused)" "MMCR0[PMCjCE] is clear"
	(($(median_of virtual.sample polled-delay) > 1000))
	is_caught tcg-ppc-no-pmi sim:power6 virtual.sample fail
}

@test "sim:power7 passes and rolls back, and only our rule is exact" {
	passes power7
	contains "$(fact_of shrink.roll-back branch-misses)" "roll-backs in"
	(($(median_of shrink.roll-back roll-back-size) < 10))
	equal "$(fact_of shrink.roll-back rule-exact)" "error 0"
	for rule in masked skip-if-smaller signed linux; do
		[[ $(fact_of shrink.roll-back "rule-$rule") =~ ^error\ -?[1-9] ]]
	done
	(($(median_of overflow.rolled-back short-by) > 0))
}

@test "sim:power9 passes, and provokes no roll-back" {
	passes power9
	equal "$(fact_of shrink.roll-back rate)" "not provoked"
}

@test "sim:power10 passes" {
	passes power10
}

@test "under KVM on a radix host, problem state is reached and the plain exit stays in KVM" {
	passes power9-kvm
	equal "$(status_of count.rings) $(status_of register.user-access)" "pass pass"
	equal "$(json '.notes[]')" \
		"advertised, but not tested: marked events, thresholds, the branch history (BHRB), event-based branches (EBB)"
	equal "$(median_of cost.read hcall)" 400
}

@test "without problem state, nothing errs and a script's user code is skipped" {
	printf 'experiment user\nexpect count("cycles", user(loop(10))) > 0\n' >user.pmu
	on sim:power9 0 --strict user.pmu -- \
		-append 'end=poweroff sim.model=power9-untranslated run=register.*,count.*,overflow.*,virtual.*,script.*'
	equal "$(status_of virtual.tasks) $(status_of count.rings) $(status_of script.user)" "pass skip skip"
	contains "$(reason_of script.user)" "problem state needs a page table"
}

@test "sim:power8e only warns of its two errata" {
	on sim:power8e 0
	equal "$(findings | xargs)" "warn overflow.alert written-pmao warn overflow.conditions idle-negative \
warn overflow.conditions loaded-negative"
}

@test "the search excuses POWER8 an alert that a write of a control has lost" {
	on sim:power8e 0 --set skid=300 --append sequences=600 explore.long
	contains "$output" power8-edge-alert
}

@test "POWER7's PMC6, which runs beside PMC5, raises no alert however long the sampling takes" {
	exits 0 barepmu run --target sim:power7 --strict --set rdpmc=1000000,rdmsr=1000000,wrmsr=1000000,pmi=1000000 \
		overflow.sustained
}

@test "POWER9 takes an L2 event only on PMC4, and POWER10 anywhere" {
	printf 'experiment pmc%s\nrecord "count", count("r%s6080", loop(10))\n' 1 1 4 4 >l2.pmu
	run --separate-stderr barepmu run --target sim:power9 --format json l2.pmu
	contains "$(reason_of script.pmc1)" "no counter here can take"
	lacks "$(reason_of script.pmc4)" "no counter here can take"
	run --separate-stderr barepmu run --target sim:power10 --format json l2.pmu
	equal "$(status_of script.pmc1)" pass
}

@test "the kernel measures the costs and the skid that were set" {
	local trip
	on sim:power9 0 --set rdpmc=37,rdmsr=113,wrmsr=59,skid=900,pmi=0 \
		cost.{read,write,interrupt} overflow.skid
	equal "$(median_of cost.read mfspr) $(median_of cost.read mfspr-user)" "113 37"
	equal "$(median_of cost.write mtspr) $(median_of cost.write mtspr-user)" "59 59"
	(($(median_of overflow.skid skid) >= 900 && $(median_of overflow.skid skid) <= 906))
	trip=$(median_of cost.interrupt round-trip)
	on sim:power9 0 --set rdpmc=37,rdmsr=113,wrmsr=59,skid=900,pmi=500 cost.interrupt
	equal "$(median_of cost.interrupt round-trip)" $((trip + 500))
}

@test "each planted fault is caught on each of its targets, and each of POWER's own checks is seen to miss" {
	local fault targets experiment verdict tried=0 own
	cut -d' ' -f2- "$ROOT"/tests/fixtures/power/*.txt >missed
	while read -r fault targets experiment verdict; do
		for target in ${targets//,/ }; do
			exits "$([[ $verdict == fail ]] && echo 1 || echo 0)" \
				barepmu run --target "$target" --fault "$fault" --format json "$experiment"
			equal "$fault $(status_of "$experiment")" "$fault $verdict"
			findings | cut -d' ' -f2- >>missed
			tried=$((tried + 1))
		done
	done < <(barepmu list faults | sed -nE 's/^([^ ]+) .* \[([^ ]+) (fail|warn)s on (sim:power[^ ]+)\]$/\1 \4 \2 \3/p')
	((tried >= 50))
	mapfile -t own < <(sed -n '/^## POWER only/,/^## Arm only/s/^| `\([a-z]*\.[a-z-]*\)`.*/\1/p' "$ROOT/docs/experiments.md" |
		grep -E '^(register|count|overflow)' | grep -v reserved-pmcc)
	for fault in kvm-ppc-nested-pmu-lost ppc-only-fc-freezes tcg-ppc-no-pmi; do
		on sim:power9 1 --fault $fault "${own[@]}"
		findings | cut -d' ' -f2- >>missed
	done
	on sim:power10 0 "${own[@]}"
	equal "$(json '.experiments[] | "\(.name) \(.checks[].name)"' | grep -Fxvf missed)" ""
}

@test "a script that asks POWER6 to sample on PMC5 is told why not" {
	printf 'experiment pmc5\nexpect sample("r500009", 1000, loop(10000)) > 0\n' >pmc5.pmu
	exits 4 barepmu run --target sim:power6 pmc5.pmu
	says "cannot interrupt"
}

@test "the simulator refuses a key that POWER lacks, and a clock that is not exact" {
	exits 2 barepmu run --target sim:power9 --set width=48 info.pmu
	contains "$output$stderr" "no key 'width'"
	exits 2 barepmu run --target sim:power9 info.pmu -- -icount shift=2
	contains "$output$stderr" "its clock does not count instructions"
}

@test "the shipped image holds no model" {
	grep -q power_model_start "$BUILD/barepmu-sim-ppc64.elf"
	run ! grep -q power_model_start "$BUILD/barepmu-ppc64.elf"
}
