#!/usr/bin/env bats
# The search, and the scripts that it writes. models.bats shows that it finds nothing on a healthy model.
# shellcheck disable=SC2154

load common
load faults
load explore

@test "each kind of mismatch gives a short script that fails on that machine, and passes on a healthy one" {
	reproduces halt-moves-stopped-counter sim:intel count
	reproduces kvm-amd-lvtpc-masked sim:amd overflow-missing
	reproduces kvm-lvtpc-not-masked sim:intel overflow-spurious
	reproduces select-bit-stuck sim:amd register
	reproduces reserved-bits-accepted sim:intel fault
	reproduces user-rdpmc-refused sim:amd fault
	reproduces tcg-ppc-no-pmi sim:power9 overflow-missing
}

@test "a script owes nothing to the search's pace, its calibrated timer, its pauses or its earlier replays" {
	reproduces refused-write-lands sim:intel overflow-missing
	reproduces halt-disarms sim:amd overflow-missing
	reproduces counters-wake-late sim:intel count
	reproduces rewrite-loses-events sim:amd count
}

# tests/soak/explore.bats tries every fault, on each of its targets.
@test "the list marks four in five of the faults that are always there, and the search finds a sample of those" {
	local fault target all marked
	while read -r fault target; do
		search_finds "$fault" "$target" || { echo "not found: $fault on $target" && false; }
	done < <(marked_faults | sort -u -k1,1 | sed -n '1~4p')
	all=$(searchable_faults | cut -d' ' -f1 | sort -u | grep -v -e ^sometimes-lost- -e ^status-stray-bits)
	marked=$(marked_faults | cut -d' ' -f1 | sort -u | grep -cxFf <(echo "$all"))
	echo "$marked of $(wc -l <<<"$all")"
	((marked * 5 >= $(wc -l <<<"$all") * 4))
}

@test "a long search is not silent meanwhile, and the report ignores that" {
	on sim:amd 0 --strict --append sequences=520 --log long.log explore.long
	equal "$(grep -oP 'progress explore.long 0 rounds=\K\d+' long.log | xargs)" "250 500"
	equal "$(json '.problems + .notes | map(select(test("progress"))) | length') $(json .complete)" "0 true"
}

@test "a twin gets no bit that its own route refuses" {
	exits 0 barepmu run --target sim:intel --set version=6,fixed=7 --strict explore.sequences
}

@test "noise neither hides a bug nor lengthens its script" {
	reproduces lost-interrupt sim:amd overflow-missing --set noise=3
}

@test "a seed gives the same steps again, another seed other ones, and the log names it" {
	for name in 1 2 3; do
		exits 1 barepmu run --target sim:amd --fault wrong-width --append "seed=$((name / 3 + 7))" --log $name.log \
			explore.long
		barepmu report --format script $name.log >$name.pmu || true
	done
	cmp 1.pmu 2.pmu
	run ! cmp -s <(grep -v '^#' 1.pmu) <(grep -v '^#' 3.pmu)
	contains "$(cat 3.pmu)" "seed 8"
}

@test "interrupts that come far later than usual are no mismatch, and fail no other experiment" {
	on sim:amd 0 --set skid=100000
	equal "$(status_of explore.sequences)" pass
}

@test "another device's NMIs are no mismatch, though they fall in every long halt" {
	on sim:intel 0 --fault steady-foreign-nmis explore.sequences
	contains "$output" "but so had an idle PMU"
}

@test "a known deviation only warns, has its script on request, and hides no other bug" {
	on sim:kvm-amd 0 --log kvm.log explore.sequences
	contains "$(json '.experiments[0].checks[].erratum')" kvm-write-offset
	exits 0 barepmu report --format script kvm.log
	contains "$output" "nothing to reproduce"
	barepmu report --format script --all kvm.log >kvm.pmu
	exits 1 barepmu run --target sim:kvm-amd kvm.pmu
	exits 0 barepmu run --target sim:amd kvm.pmu
	exits 1 barepmu run --target sim:kvm-amd --fault dead-counter explore.sequences
}

@test "gated() leaves the interpreter out of a count, and halt() waits" {
	cat >steps.pmu <<-'END'
		experiment steps
		wrmsr(0x186, 0x4300c0)
		gated(0x38f, 1, 0, loop(1000))
		expect rdpmc(0) > 2000 && rdpmc(0) < 2010
		let start = timestamp()
		halt(2000)
		expect timestamp() - start >= 2000000
		expect faults(gated(0x38e, 1, 0, loop(1)))
		experiment too-long
		halt(1000001)
		expect 0
	END
	on sim:intel 3 steps.pmu
	equal "$(status_of script.steps)" pass
	contains "$(reason_of script.too-long)" "from 1 to 1000000 microseconds"
}
