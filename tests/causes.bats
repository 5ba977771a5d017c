#!/usr/bin/env bats
# A failure is a bug report: its finding, its script, and barepmu explain. Also the answers to the five questions.
# shellcheck disable=SC2154 # bats sets stderr

load common
load logs

# missing EXPERIMENT CHECK CASES EVIDENCE: the records of an experiment in which that check fails.
missing() {
	printf '%s\n' "begin $1 0" "check $1 0 $2 fail expected=1 observed=0 $3 meaning=\"$1 is wrong.\"" "evidence $1 0 $2 $4" \
		"result $1 0 fail"
}

failed() { { records | head -1 && cat; } | frame aaaa fail >failed.log && exits 1 barepmu report "$@" failed.log; }

@test "a dead counter is one finding, with its registers, the steps and their source" {
	exits 1 barepmu run --target sim:intel --fault dead-counter --log dead.log 'register.write*' count.{exact,gates,rings} \
		overflow.{conserve,delivery,status}
	equal "$(grep -c '^FAILURE' <<<"$output")" 1
	says "FAILURE in count.exact, and 6 more experiments"
	says "every failing case is on pmc3. The cases on pmc0, pmc1, pmc2, fixed0"
	says "IA32_PERFEVTSEL3 (0x189) = 0x4300c0"
	says "Check that the counter advances"
	says "Intel SDM"
	equal "$(grep -c '^  *meaning' <<<"$output")" 1
	exits 1 barepmu report --format json dead.log
	equal "$(json -c '.causes | map([.experiments[0], .check])')" '[["count.exact","advances"]]'
	exits 1 barepmu report --all dead.log
	equal "$(grep -c '^  rerun' <<<"$output")" 7
}

@test "a PMU that counts nothing is called so, also in a log of the first release" {
	printf '%s\n' 'begin count.exact 0' 'check count.exact 0 advances fail observed="0 on pmc0 (4 of 4 cases)"' 'result count.exact 0 fail' >dead.txt
	failed <dead.txt
	says "no counter counts"
	failed < <(sed 's/4 of 4/1 of 4/' dead.txt)
	lacks "$output" "no counter counts"
}

@test "the cases that passed tell an NMI from a vector" {
	failed < <(missing overflow.delivery one-interrupt 'missed=8/12 events=instructions' 'held-accesses="by vector"')
	says "only when the interrupt is delivered as an NMI"
	failed < <(missing overflow.delivery one-interrupt 'missed=4/12 accesses="by vector"' held-events=instructions)
	says "only when the interrupt is delivered by a vector"
	failed < <(missing overflow.delivery one-interrupt 'missed=4/12 events=cycles' 'held-events=instructions held-accesses="by vector"')
	says "Every failing case is counting cycles"
	lacks "$output" "only when"
	exits 1 barepmu run --target sim:intel --fault vector-sticks overflow.delivery
	says "only when the interrupt is delivered as an NMI"
	says "in the way that LVTPC asks"
	says "Host QEMU $(qemu-system-x86_64 --version | grep -om1 '[0-9][0-9.]*' | head -1)"
	exits 1 barepmu run --target sim:amd --fault mask-ignored overflow.delivery
	says "only when the interrupt is delivered by a vector"
}

@test "one miss is not blamed on its counter or its workload alone" {
	failed < <(missing overflow.points one-interrupt 'missed=1/30 counters=pmc0 workloads=cpuids' \
		'held-counters=pmc0,pmc1 held-workloads=straight,cpuids')
	says "The one miss of 'one-interrupt' is with 'cpuids'"
	failed < <(missing count.exact branches 'missed=1/60 workloads=straight' held-workloads=loop,straight &&
		missing count.toggles error missed=1/1 value=0x1)
	says "FAILURE in count.exact, and 1 more experiment with it It fails now and then"
}

@test "a bad read explains a bad wrap, and POWER's alert what relies on it, in text and on a page" {
	failed < <(missing overflow.wrap wraps missed=8/8 value=0x1 &&
		missing register.routes stopped 'missed=8/20 accesses=rdpmc' held-accesses=rdmsr)
	says "FAILURE in register.routes, and 1 more experiment"
	failed --format html < <(missing overflow.handlers one-interrupt missed=12/18 value=0x1 &&
		missing overflow.alert pmae-clears missed=10/10 value=0x1)
	contains "${output%%<h2*}" "See first <b>overflow.alert</b>"
	says "1 more with it"
	says "Steps and basis"
}

@test "scattered misses come now and then, and two broken counters stay apart" {
	local n=0 name
	failed < <(for name in count.{exact,rings,gates,long} overflow.{wrap,delivery}; do
		missing "$name" some "missed=1/12 counters=pmc$((n++ % 4))" held-counters=pmc0,pmc1,pmc2,pmc3
	done)
	equal "$(grep -c '^FAILURE' <<<"$output")" 1
	says "now and then"
	failed < <(missing count.exact advances 'missed=1/4 counters=pmc0' held-counters=pmc1 &&
		missing overflow.wrap wraps 'missed=1/4 counters=pmc1' held-counters=pmc0)
	equal "$(grep -c '^FAILURE' <<<"$output")" 2
}

@test "the text stays under 100 lines and within the width, whatever is broken" {
	local width n
	for n in {1..150}; do
		printf 'note "Remark %s is one of very many."\n' "$n"
		missing "group$n.some" "check-$n" missed=1/1 value=0x1
	done >many.txt
	for width in "" 50 60 120; do
		COLUMNS=$width failed <many.txt
		(($(wc -l <<<"$output") < 100 && $(wc -L <<<"$output") <= ${width:-78}))
		says "FAILURE in group1.some"
	done
	failed --all <many.txt
	equal "$(grep -c '^  rerun' <<<"$output")" 150
}

@test "a refused access is named by its register and value, and a second address by its own name" {
	exits 1 barepmu run --target sim:amd --fault status-set-faults overflow.status
	says "The fault was on a write of 0x1 to PerfCntrGlobalStatusSet (0xc0000303)"
	exits 1 barepmu run --target sim:amd --fault legacy-selects-apart register.routes
	says "PERF_CTL0 (0xc0010200), written with 0xfff97ffff. Its second address is PerfEvtSel0 (0xc0010000)."
}

@test "the heading names the machine, its host and the build" {
	records | sed '1s/$/ system="Acme 9" host.kernel=6.12.9 host.qemu=9.1.0 build=0.1.0-abc/' | frame aaaa pass >host.log
	exits 0 barepmu report host.log
	says "Machine Acme 9 CPU Some CPU, x86_64, microcode 0x1"
	says "Host Linux 6.12.9; QEMU 9.1.0 Build barepmu 0.1.0-abc"
	for logs in host.log "host.log host.log"; do
		# shellcheck disable=SC2086 # one log or two
		exits 0 barepmu report --format html $logs
		says "<dd>Linux 6.12.9; QEMU 9.1.0</dd><dt>Build</dt><dd>0.1.0-abc"
	done
}

@test "a failure's script fails on that machine, and passes on a healthy one" {
	local target fault experiment
	while read -r target fault experiment; do
		exits 1 barepmu run --target "$target" --fault "$fault" --format script "$experiment"
		echo "$output" >"$fault.pmu"
		exits 1 barepmu run --target "$target" --fault "$fault" "$fault.pmu"
		cat "$fault.pmu" >>"$target.txt"
	done <<-END
		sim:intel select-bit-stuck register.read-back
		sim:intel no-sign-extension register.width
		sim:intel reserved-bits-accepted register.reserved
		sim:intel kvm-rdpmc-fast-bit register.rdpmc
		sim:amd kvm-wrmsr-running-counter register.write-running
		sim:amd status-set-faults overflow.status
		sim:intel dead-fixed-counter count.exact
		sim:intel ring-0-always-counted count.rings
		sim:amd enable-bit-ignored count.gates
		sim:amd kvm-emulated-insn-uncounted count.trapped
		sim:intel lost-interrupt overflow.delivery
		sim:amd kvm-stale-period-intel overflow.reload
		sim:amd kvm-amd-lvtpc-masked overflow.mask
		sim:intel sometimes-lost-interrupt overflow.sustained
		sim:amd rdpmc-wrong-exception register.rdpmc
		sim:intel exit-truncates-counter register.still
		sim:amd counter-saturates overflow.wrap
		sim:intel far-overcount count.far
	END
	for target in sim:intel sim:amd; do
		mv "$target.txt" healthy.pmu
		on "$target" 0 --set noise=4 healthy.pmu
		equal "$(json '[.experiments[].status] | unique | join(" ")')" pass
	done
}

@test "so does the script of a failure in a migration or across CPUs" {
	local target fault experiment options=(--cpus 2 --migrate)
	while read -r target fault experiment; do
		exits 1 barepmu run --target "$target" "${options[@]}" --fault "$fault" --format script "$experiment"
		echo "$output" | tee -a "$target.pmu" >"$fault.pmu"
		exits 1 barepmu run --target "$target" "${options[@]}" --fault "$fault" "$fault.pmu"
	done <<-END
		sim:intel migration-loses-selectors migrate.stopped
		sim:amd migration-stops-counters migrate.running
		sim:intel migration-loses-overflow migrate.overflow
		sim:amd smp-counter-shared smp.counters
		sim:intel smp-counts-leak smp.counters
		sim:amd smp-interrupt-misrouted smp.interrupts
	END
	contains "$(<sim:intel.pmu)" "rdmsr(IA32_PERF_GLOBAL_STATUS)"
	for target in sim:intel sim:amd; do
		on "$target" 0 "${options[@]}" --set noise=4 "$target.pmu"
		equal "$(statuses)" "pass pass pass"
	done
}

@test "no word of a log becomes a statement" {
	failed --format script < <(missing count.exact instructions 'missed=1/1 workloads="loop(1)) + wrmsr(1"' \
		'numbers=2:0 value=1 direct=0 width=48 select=0x186:0x4300c0 start=0x38f:1 stop=0x38f:0')
	equal "$(grep -vc '^#\|^$' <<<"$output")" 0
}

@test "explain describes every experiment, a fault and an erratum" {
	local name
	for name in $(barepmu list experiments | cut -d' ' -f1); do
		barepmu explain "$name" >explained
		grep -q '^  about ' explained
		grep -q '^  asks ' explained
	done
	exits 0 barepmu explain overflow.periods
	says "periods from the smallest"
	says "one-interrupt"
	says "Intel SDM"
	lacks "$output" held-while-disabled
	exits 0 barepmu explain dead-counter
	says "barepmu run --target sim:intel --fault dead-counter count.exact"
	exits 0 barepmu explain kvm-fast-rdpmc
	says "mended in Linux 6.9"
	exits 2 barepmu explain count.exct
	contains "$stderr" "Did you mean 'count.exact'?"
}

@test "every metric has a name and a line, and the summary has the ratio and the roll-back" {
	local log
	for log in "$FIXTURES"/sim-{intel,power7,intel-fault}.log; do
		run barepmu report --format json "$log"
		equal "$(json -c '[.experiments[].metrics[] | select(.title and .description | not).name]')" "[]"
	done
	equal "$(json .summary.shrinking | tr -d 0-9)" "A counter shrank  times, by up to  events."
	exits 0 barepmu report "$FIXTURES/sim-intel.log"
	says "RDMSR costs 3.58 times as much as RDPMC. Medians of 51 samples."
	says "no counter shrank"
}

@test "each command of the five questions states its question, and answers it with figures" {
	local question command count=0
	while read -r question && read -r command; do
		exits 0 bash -c "$command"
		says "Question $question Answer"
		[[ $(sed -n '/^Answer/,/^$/p' <<<"$output") == *[0-9]* ]]
		count=$((count + 1))
	done < <(sed -n 's/^## //p; /^barepmu run/p' "$ROOT/docs/questions.md")
	equal "$count" 5
}

@test "a miscount of one workload does not swallow the failures that it cannot explain" {
	failed < <(missing count.exact instructions 'missed=2/12 workloads=branchy' held-workloads=loop &&
		missing overflow.delivery one-interrupt missed=8/8 value=0x1 && missing watchdog.lockup caught missed=2/2 value=0x1)
	says "FAILURE in count.exact Every failing case is with 'branchy'"
	says "FAILURE in overflow.delivery, and 1 more experiment"
}
