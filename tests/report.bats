#!/usr/bin/env bats
# The six formats, the closing lines and the exit statuses.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the hostile text is meant as it stands

load common
load logs

setup() { enter_folder_of_logs; }

answers() {
	run barepmu report --format json "$1"
	json '[.trust[].answer] | join(", ")'
}

xpath() { xmllint --xpath "$1" - <<<"$output"; }

@test "logs of format 1 give the results that they gave when they were written" {
	while read -r name expected_status expected; do
		exits "$expected_status" barepmu report --format json "$FIXTURES/$name"
		equal "$(json -f "$FIXTURES/summary.jq")" "$expected"
	done <"$FIXTURES/expected.txt"
	equal "$(wc -l <"$FIXTURES/expected.txt")" "$(find "$FIXTURES" -name '*.log' | wc -l)"
}

@test "a healthy run takes about a screen, and --all shows the rest" {
	exits 0 barepmu report "$FIXTURES/sim-intel.log"
	((${#lines[@]} <= 32))
	for part in intel-arch RDPMC RDMSR "Overflow interrupt" Monotonicity "Record and replay"; do
		contains "$output" "$part"
	done
	exits 0 barepmu report --all "$FIXTURES/sim-intel.log"
	equal "$(grep -c '^  pass .*: expected' <<<"$output")" "$(grep -c '| check .* pass expected=' "$FIXTURES/sim-intel.log")"
}

@test "a machine without a PMU gets the cause and the remedy" {
	exits 4 barepmu report --format json "$FIXTURES/qemu-no-pmu.log"
	local why
	why=$(json '.machine["no-pmu"]')
	exits 4 barepmu report "$FIXTURES/qemu-no-pmu.log"
	contains "${lines[0]}" "NO PMU"
	says "$why"
}

@test "every format says whether its figures are simulated" {
	records | sed s/=hardware/=simulated/ | frame aaaa pass >simulated.log
	for format in "${FORMATS[@]}"; do
		exits 0 barepmu report --format "$format" simulated.log
		contains "${output,,}" simulated
		lacks "$output" hardware
		exits 0 barepmu report --format "$format" pass.log
		contains "$output" hardware
	done
}

@test "a failure shows what was expected and seen, its meaning, and how to rerun it" {
	records | with_status fail | sed '1s/$/ host.target=sim:amd host.set="skid=9" host.fault=dead options="end=reboot takeover=1"/' |
		frame aaaa fail >simulated.log
	for format in text json tap junit html; do
		exits 1 barepmu report --format "$format" simulated.log
		contains "$output" 2000
		contains "$output" "0 (1 of 8 cases)"
		contains "$output" "perf counts nothing."
		contains "$output" "barepmu run --target sim:amd --set skid=9 --fault dead --append takeover=1 count.exact"
	done
	exits 1 barepmu report fail.log
	contains "$output" "boot with run=count.exact"
}

@test "a published figure stands only beside ours in the same unit" {
	local clock='metric cost.clock 0 core-cycles unit=cycles/1000ticks samples=9 min=1500 median=1500 p99=1500 max=1500'
	records | sed 's/^metric .*/& published="626 (Pentium II)"/' >published.txt
	frame aaaa pass <published.txt >ticks.log
	printf '%s\n' 'begin cost.clock 0 n=4' "$clock" 'result cost.clock 0 pass' | cat published.txt - | frame aaaa pass >cycles.log
	for format in text tap junit csv html; do
		exits 0 barepmu report --format "$format" cycles.log
		says "in cycles, ours is 150 and the published figure 626 (Pentium II)"
		lacks "$(barepmu report --format "$format" ticks.log)" 626
	done
	exits 0 barepmu report --format json cycles.log
	equal "$(json -c '.experiments[1].metrics[0] | [.title, .cycles + 0, .nanoseconds + 0, .published_unit]')" '["RDMSR",150,50,"cycles"]'
}

@test "the closing lines follow the evidence" {
	equal "$(answers pass.log)" "yes, yes, yes"
	equal "$(answers warn.log)" "with care, yes, doubtful"
	equal "$(answers fail.log)" "no, yes, no"
	equal "$(answers <(records | with_status warn | sed 's/meaning=/bears=replay &/' | frame aaaa warn))" "yes, yes, doubtful"
	equal "$(answers <(records | with_status fail | sed 's/meaning=/bears=counting &/' | frame aaaa fail))" "no, yes, doubtful"
	exits 1 barepmu report fail.log
	contains "${lines[-1]}" "see count.exact instructions"
	exits 1 barepmu report --format json fail.log
	equal "$(json .trust.replay.why)" "perf counts nothing (count.exact instructions)"
}

@test "replay is doubtful at best where sampling failed, however little of it was tested" {
	local failed='s/\(overflow.once 0.*\) pass/\1 fail/'
	equal "$(answers <(records | sed "$failed"'; 1s/$/ options="run=count.*"/' | frame aaaa fail))" \
		"partly tested, no, doubtful"
	equal "$(answers <(records | sed "$failed; 2,5d" | frame aaaa fail))" "not tested, no, doubtful"
}

@test "a failure in a facility that replay does not use leaves its answer alone" {
	local case group topic outcome
	for case in lbr/sampling/{"fail/yes, no, yes","error/yes, unknown, yes"} {pebs,ibs}"/sampling/fail/yes, no, yes" \
		"topdown/counting/fail/no, yes, yes" "smp/sampling/fail/yes, no, doubtful"; do
		IFS=/ read -r group topic outcome _ <<<"$case"
		printf '%s\n' "begin $group.a 0 n=4 bears=$topic" "result $group.a 0 $outcome" >more.txt
		equal "$(answers <(records | cat - more.txt | frame aaaa "$outcome"))" "${case##*/}"
	done
}

@test "the rerun line of a series has all its seeds, and that of one boot its own" {
	local boot
	for boot in 1 2; do
		records | with_status fail | sed "1s|\$| host.target=sim:amd host.set=\"noise=$boot\" host.repeat=$boot/2|" |
			frame "aaa$boot" fail
	done >series.log
	contains "$(barepmu report series.log)" "--set noise=1 --repeat 2 count.exact"
	contains "$(barepmu report --boot 2 series.log)" "--set noise=2 count.exact"
}

@test "HTML takes linear time in an experiment's checks and figures" {
	seq 40000 | sed 's/.*/check a.b 0 c& pass\nmetric a.b 0 m& samples=1 min=1 median=1 p99=1 max=1/; $s/$/\nresult a.b 0 pass/' |
		frame aaaa pass >many.log
	(ulimit -t 3 && barepmu report --format html many.log >many.html)
	equal "$(grep -c '<b>c40000</b>\|<th>m40000<' many.html)" 2
}

@test "known failures, causes, scripts, and costs whose method changed take linear time" {
	many() { seq 20000 | sed "s/.*/$2/; \$s/\$/\\nresult $1 0 pass/"; }
	# in_time STATUS ARGUMENT...
	in_time() { exits "$1" bash -c 'ulimit -t 2 && exec barepmu "$@" >out.txt' - "${@:2}"; }
	{
		many count.exact 'check count.exact 0 c& fail missed=1\/4 workloads=w\nstatement count.exact 0 c& fail end line=1'
		many a.b 'check a.b 0 c& fail missed=1\/4 events=e'
	} | frame aaaa fail >checks.log
	seq -f '* c%g' 20000 >known.txt
	in_time 0 report --format tap --expect known.txt checks.log
	in_time 1 report --format script checks.log
	many cost.read 'metric cost.read 0 m& samples=1 min=1 median=1 p99=1 max=1' >metrics.txt
	frame aaaa pass <metrics.txt >old.log
	sed '/^metric/s/$/ copies=8/' metrics.txt | frame aaaa pass >new.log
	in_time 0 compare old.log new.log
}

@test "the closing lines claim nothing that was not tested" {
	equal "$(answers <(records | head -8 | frame aaaa pass))" "yes, not tested, partly tested"
	equal "$(answers <(records | sed '10d; $s/pass/skip reason=none/' | frame aaaa pass))" "yes, not tested, partly tested"
	equal "$(answers <(records | sed '$s/pass/error reason=hang/' | frame aaaa error))" "yes, unknown, partly tested"
	for case in "overflow.more/partly tested" smp.more/yes; do
		printf 'begin %s 0 n=4 bears=sampling\nresult %s 0 skip\n' "${case%/*}"{,} >more.txt
		equal "$(answers <(records | cat - more.txt | frame aaaa pass))" "yes, ${case#*/}, ${case#*/}"
	done
	equal "$(answers <(records | frame aaaa error))" "unknown, unknown, unknown"
	equal "$(answers <(records | head -5 | sed '1s/$/ options="run=count.exact"/' | frame aaaa pass))" \
		"partly tested, not tested, partly tested"
}

@test "warnings fail only under --strict, in TAP and JUnit too" {
	exits 0 barepmu report --format tap warn.log
	contains "$output" $'\nok 1 - count.exact'
	exits 1 barepmu report --strict --format tap warn.log
	contains "$output" "not ok 1 - count.exact"
	exits 1 barepmu report --strict --format junit warn.log
	equal "$(xpath 'string(//testsuite/@failures)') $(xpath 'string(//failure/../@name)')" "1 count.exact"
}

@test "prove and xmllint accept the reports, and agree with the exit status" {
	sed 8d fail.log >damaged.log
	barepmu report --format tap "$FIXTURES/sim-intel.log" >report.tap
	exits 0 prove -e cat report.tap
	barepmu report --format tap damaged.log >report.tap || true
	exits 1 prove -e cat report.tap
	contains "$output" "Failed tests:  1-2, 4"
	lacks "$output" "Parse errors"
	exits 3 barepmu report --format junit damaged.log
	equal "$(xpath 'concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@errors)')" 412
	equal "$(xpath 'concat(count(//testcase), count(//failure), count(//error))')" 412
}

@test "CSV has a row for each check and metric" {
	exits 1 barepmu report --format csv fail.log
	contains "$output" $'\nhardware,metric,cost.read,0,rdmsr,,,,,ticks,101,96,100,110,900,99,101,,RDMSR,One read of a counter by RDMSR.,,50.0,fail.log,,\r'
	contains "$output" $'\nhardware,check,count.exact,0,instructions,fail,2000,0 (1 of 8 cases),perf counts nothing.,,,,,,,,,,,,,,fail.log,,\r'
}

@test "text from a log stays text" {
	local text='"=1+1;@A1 <script>&\x22'"'"'$(id) \x1b[2J\x0anot ok # SKIP ]]>"'
	frame aaaa fail >hostile.log <<-END
		machine pmu=$text cpu=$text environment=$text host.target=$text
		note $text
		begin $text 0 n=1 bears=counting
		check $text 0 $text fail expected=$text observed=$text meaning=$text erratum=$text
		fact $text 0 $text $text
		metric $text 0 $text unit=$text samples=1 min=1 median=1 p99=1 max=1 published=$text
		result $text 0 fail reason=$text
	END
	for format in "${FORMATS[@]}"; do
		exits 1 barepmu report --format "$format" hostile.log
		contains "$output" "1+1"
		lacks "$output" $'\e'
		case $format in
		json) equal "$(json .machine.cpu)" '=1+1;@A1 <script>&"'"'"'$(id) \x1b[2J\x0anot ok # SKIP ]]>' ;;
		junit) equal "$(xpath 'count(//failure | //script)')" 1 ;;
		html) lacks "$output" "<script" ;;
		csv) equal "$(grep -cE '(^|[,;])"?[=@]' <<<"$output")" 0 ;;
		tap) contains "$(prove -e cat <(echo "$output") 2>&1)" "(Wstat: 0 Tests: 1 Failed: 1)" ;;
		text) contains "$output" "--target '=1+1;@A1 <script>&\"'\\''\$(id)" ;;
		esac
	done
}

@test "colour only on a terminal, and not under NO_COLOR" {
	export TERM=xterm NO_COLOR=
	contains "$(on_terminal 'barepmu report pass.log')" $'\e[32mPASS'
	lacks "$(NO_COLOR=1 on_terminal 'barepmu report pass.log')" $'\e'
	lacks "$(TERM=dumb on_terminal 'barepmu report pass.log')" $'\e'
	lacks "$(barepmu report pass.log)" $'\e'
}

@test "histograms in the terminal" {
	contains "$(barepmu report pass.log)" "50.0     96    110    900  [. #        _]"
	contains "$(TERM=xterm LC_ALL=C.UTF-8 on_terminal 'barepmu report pass.log')" "[▂ █        ▁]"
}

@test "no format shows a p99 of under 100 samples, or a minimum that an interrupt was taken from" {
	records | sed 's/samples=.*/samples=51 min=-3277 median=100 p99=7777 max=7777 ci=99:101 bins=-3277:1,99:20,101:29,7777:1/' |
		frame aaaa pass >old.log
	exits 0 barepmu report old.log
	contains "$output" "-   7777  [+ #        _]"
	lacks "$output" p99
	exits 0 barepmu report --format json old.log
	equal "$(json -c '.experiments[].metrics[] | [.min, .median, .p99, .max]')" "[null,100,null,7777]"
	contains "$(barepmu report --format csv old.log)" ",ticks,51,,100,,7777,99,101"
	exits 0 barepmu report --format html old.log
	contains "$output" '<td class="number">-</td><td class="number">-</td><td class="number">7777</td>'
	lacks "$output" -3277
	lacks "$(barepmu report --format html old.log old.log)" "p99 7777"
}

@test "each format with figures says of how many copies a sample is the mean" {
	records | sed '/^metric/s/$/ copies=16/' | frame aaaa pass >copies.log
	for format in text csv html; do
		contains "$(barepmu report --format $format copies.log)" "means of 16"
	done
}

@test "the HTML page is self-contained, and lays machines side by side" {
	records | sed s/=hardware/=virtual/ | with_cost 1500 1490 1510 | with_status fail | frame aaaa fail >guest.log
	exits 1 barepmu report --format html pass.log guest.log
	contains "$output" "<th>pass.log <small>hardware</small></th><th>guest.log <small>virtual</small></th>"
	contains "$output" "&times;15.00"
	equal "$(grep -cE 'src=|href=|url\(|@import' <<<"$output")" 0
}

@test "bad usage is status 2, with the cause" {
	exits 2 barepmu report
	contains "$stderr" "needs a log"
	exits 2 barepmu report --format yaml pass.log
	contains "$stderr" "no format 'yaml'"
	exits 2 barepmu report <(echo 'refused "run=: no experiment matches x"' | frame aaaa error)
	contains "$stderr" "no experiment matches x"
}

@test "a report that cannot be written is an error" {
	exits 3 sh -c 'barepmu report pass.log >/dev/full'
	contains "$stderr" "No space left"
}
