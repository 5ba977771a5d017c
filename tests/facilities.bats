#!/usr/bin/env bats
# PEBS, LBRs and top-down: their kinds, their costs, and what is said where there are none. faults.bats has their faults.
# shellcheck disable=SC2154,SC2016 # bats sets output and stderr, and jq has variables of its own
load common
load processors

GROUPS_RUN=(--strict --format json 'pebs.*' 'lbr.*' 'topdown.*')

fact_of() { json --arg name "$1" '.experiments[] | select(.name == $name).facts[0].value'; }
group() { json --arg group "$1." '[.experiments[] | select(.name | startswith($group)).status] | unique | join(" ")'; }

@test "sim:intel has all three, and each cost is the model's" {
	exits 0 barepmu run --target sim:intel --set rdmsr=200,rdpmc=50,pmi=2000 "${GROUPS_RUN[@]}"
	equal "$(json '[.experiments[].status] | unique | join(" ")')" pass
	equal "$(fact_of pebs.records); $(fact_of lbr.stack)" "4, adaptive; architectural, 32 deep"
	equal "$(median_of pebs.cost record)" 500
	(($(median_of pebs.cost interrupt) > 2000))
	# Each read has a MOV before it.
	equal "$(median_of lbr.cost lbr-read) $(median_of topdown.metrics metrics-read)" "$((96 * 201)) $((2 * 51))"
}

@test "each format of PEBS and each kind of LBR passes" {
	local settings expected
	while read -r settings expected; do
		exits 0 barepmu run --target sim:intel --set "$settings" "${GROUPS_RUN[@]}"
		equal "$(group pebs) $(group lbr) $(fact_of pebs.records); $(fact_of lbr.stack)" "pass pass $expected"
	done <<-EOF
		version=3 1; legacy, 16 deep
		pebs=2,lbr=1,noise=3 2; legacy, 32 deep
		version=4 3; legacy, 32 deep
		version=6,noise=4 5, adaptive; architectural, 32 deep
	EOF
	exits 0 barepmu run --target sim:amd --set noise=5 "${GROUPS_RUN[@]}"
	equal "$(group pebs) $(group lbr) $(group topdown) $(fact_of lbr.stack)" "skip pass skip LbrExtV2, 16 deep"
}

@test "a dump has its part's facilities, but for a PEBS that could hang it" {
	exits 0 barepmu run --cpuid "$(dump_of "Xeon Harpertown")" "${GROUPS_RUN[@]}"
	equal "$(group pebs) $(fact_of pebs.records); $(fact_of lbr.stack)" "pass 0; legacy, 4 deep"
	equal "$(reason_of lbr.filters)" "this LBR has no filter"
	exits 0 barepmu run --cpuid "$(dump_of "Sandy Bridge, eight counters")" "${GROUPS_RUN[@]}"
	equal "$(group pebs) $(reason_of pebs.records)" "skip PEBS can hang a Sandy Bridge with this microcode"
	exits 0 barepmu run --cpuid "$(dump_of "Core 2 Conroe")" "${GROUPS_RUN[@]}"
	contains "$(reason_of pebs.records)" "errata AJ67"
	exits 0 barepmu run --cpuid "$(dump_of "Lunar Lake, big core" "Lunar Lake, small core")" --cpus 2 --append cpu=all \
		"${GROUPS_RUN[@]}"
	equal "$(group pebs) $(group lbr)" "pass pass"
	equal "$(json '.experiments[] | select(.name | startswith("topdown")).status' | sort | xargs)" "pass pass pass skip"
}

@test "an absent facility is skipped with its reason, and a model refuses one that it cannot have" {
	on sim:intel 4 --set pebs=0,lbr=0,fixed=3 'pebs.*' 'lbr.*' 'topdown.*'
	equal "$(json '[.experiments[].reason] | unique | join("; ")')" \
		"no free fixed counter counts slots; this CPU offers no LBR; this CPU offers no PEBS"
	exits 2 barepmu run --target sim:amd --set lbr=1
	contains "$stderr" "lbr=1: sim:amd version 3 takes 0 or 2"
}

@test "a host's address is a failure, and KVM's silence is none" {
	on sim:intel 1 --fault host-record-lands pebs.records
	equal "$(json '.experiments[].checks[] | select(.status == "fail").name')" guest-address
	exits 1 barepmu run --target sim:intel --fault host-record-lands pebs.buffer
	on sim:intel 0 --fault kvm-host-takes-facilities pebs.{records,buffer,cost} \
		lbr.{stack,filters,freeze}
	equal "$(statuses)" "warn skip skip skip skip skip"
	contains "$(reason_of lbr.stack)" "KVM records nothing"
}

@test "what stock KVM and QEMU do to the facilities fails nothing, and skips no more than it must" {
	on sim:intel 0 --set lbr=1 --fault kvm-shares-facilities pebs.{buffer,cost} lbr.stack
	equal "$(statuses)" "pass pass pass"
	on sim:intel 0 --fault kvm-pebs-without-format register.cpuid 'pebs.*' lbr.freeze
	equal "$(status_of register.cpuid) $(group pebs) $(group lbr)" "warn skip pass"
	contains "$(reason_of pebs.records)" "migratable=no"
}

@test "no facility stays on after an experiment dies, or after a script" {
	local machine registers
	cp "$BUILD"/barepmu{,-sim-x86.elf,-sim-plugin.so} "$BATS_TEST_TMPDIR"
	cp "$BUILD/aborts-x86_64.elf" barepmu-x86_64.elf
	while read -r machine registers; do
		exits 3 "$BATS_TEST_TMPDIR/barepmu" run --target "$machine" --format json aborted.facilities{,-off}
		equal "$(status_of aborted.facilities-off) $(fact_of aborted.facilities-off)" "pass $registers"
	done <<<$'sim:intel 5\nsim:amd 2\nsim:barcelona 1'
	cat >freeze.pmu <<-EOF
		experiment freezes
		wrmsr(0x391, 1 << 58)
		expect rdmsr(0x38e) == 1 << 58
		experiment thawed
		expect rdmsr(0x38e) == 0
	EOF
	exits 0 barepmu run --target sim:intel freeze.pmu
}
