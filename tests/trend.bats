#!/usr/bin/env bats
# barepmu trend. tests/unit/host/shifts_test.c has the rate of its false alarms.
# shellcheck disable=SC2154 # bats sets stderr

load common
load logs

setup() { enter_folder_of_logs; }

# nights MEDIAN...: n01.log and on, with these costs of RDMSR.
nights() {
	local night=0 median name
	rm -f n??.log
	for median; do
		printf -v name %02d $((++night))
		records | with_cost "$median" $((median - 1)) $((median + 1)) | sed "1s/\$/ date=2026-03-${name}T02:00:00/" |
			frame "a$name" pass >"n$name.log"
	done
}

# finds STATUS FINDINGS ARGUMENTS...
finds() {
	exits "$1" barepmu trend --format json "${@:3}"
	equal "$(json '[.changes[] | "\(.effect) \(.subject): \(.shape) at \(.began)"] | join("; ")')" "$2"
}

@test "a cost that rises 2% a night for twelve nights gives 1 in every format, though no night is worse than the last" {
	nights 1000 1020 1040 1061 1082 1104 1126 1149 1172 1195 1219 1243
	exits 0 barepmu compare n11.log n12.log
	finds 1 "worse cost.read rdmsr: drift at n02.log" n??.log
	equal "$(json -c '.figures[0].medians[-1], .logs[0].date' | xargs)" "1243 2026-03-01T02:00:00"
	for format in text tap junit csv html; do
		exits 1 barepmu trend --format $format n??.log
		says "drifting from n02.log (2026-03-02) to n12.log"
		contains "$output" hardware
		case $format in
		tap) contains "$(prove -e cat <(echo "$output") 2>&1)" "Tests: 2 Failed: 2)" ;;
		junit) equal "$(xmllint --xpath 'concat(//@failures, count(//failure))' - <<<"$output")" 22 ;;
		csv) contains "$output" $'\nhardware,metric,cost.read rdmsr,,,,ticks,1243,1242,1244,n12.log,,2026-03-12T02:00:00\r' ;;
		html) equal "$(grep -c '<circle' <<<"$output") $(grep -cE 'src=|href=|url\(|@import' <<<"$output")" "12 0" ;;
		esac
	done
	finds 0 "" --threshold 30 n??.log
}

@test "a step names its log and what else changed there, and one that has gone back gives 0" {
	nights 1000 1010 990 1300 1310 1290 1300
	for night in 4 5 6 7; do
		records | with_cost $((1300 + night)) 1290 1310 | sed s/microcode=0x1/microcode=0x2/ | frame "b$night" pass >"n0$night.log"
	done
	finds 1 "worse cost.read rdmsr: step at n04.log" n??.log
	contains "$(barepmu trend n??.log)" "That log also changed microcode: 0x1 -> 0x2"
	finds 1 "worse cost.read rdmsr: step at n04.log" n0[1-4].log
	finds 0 "mended cost.read rdmsr: step at n04.log" n??.log n0[1-3].log
	finds 0 "better cost.read rdmsr: step at n01.log" n0[4-7].log n0[1-3].log
	contains "$(barepmu trend n02.log n01.log)" "n01.log (2026-03-01) is dated before n02.log"
}

@test "a verdict is worse from the log where it last got so" {
	cp fail.log again.log
	finds 1 "worse count.exact instructions: step at fail.log" pass.log pass.log fail.log again.log
	finds 0 "mended count.exact instructions: step at fail.log" pass.log fail.log pass.log
	finds 1 "worse count.exact instructions: step at again.log" fail.log pass.log again.log fail.log
	finds 0 "" fail.log again.log
	finds 0 "" pass.log warn.log
	finds 1 "worse count.exact instructions: step at warn.log" --strict pass.log warn.log
	finds 0 "" --expect <(echo count.exact) pass.log fail.log
	# A log that was not asked for the experiment neither mends it nor hides what came before.
	records | sed '2,5d; 1s/$/ options="skip=count.*"/' | frame dddd pass >narrow.log
	finds 1 "worse count.exact instructions: step at fail.log" pass.log fail.log narrow.log
	finds 1 "worse count.exact instructions: step at again.log" fail.log pass.log narrow.log again.log
	finds 0 "" fail.log narrow.log again.log
}

@test "a failure that grows a little each night is found" {
	for off in 100 115 130 150; do
		records | with_status fail | sed "s/meaning=/missed=1\/8 off=$off &/" | frame "a$off" fail >"$off.log"
	done
	exits 0 barepmu compare 115.log 130.log
	finds 1 "worse count.exact instructions: step at 130.log" 1??.log
}

@test "a log that is damaged, unreadable or of another PMU is left out, and the rest are judged" {
	sed 8d pass.log >damaged.log
	finds 3 "worse count.exact instructions: step at fail.log" damaged.log pass.log damaged.log fail.log
	finds 2 "" pass.log absent.log pass.log
	for format in "${FORMATS[@]}"; do
		exits 2 barepmu trend --format "$format" pass.log "$FIXTURES/sim-power7.log" damaged.log
		contains "$output" "a different PMU"
		exits 2 barepmu trend --format "$format" absent.log absent.log
	done
	exits 2 barepmu trend pass.log
	contains "$stderr" "two logs or more"
}

@test "logs of the first release make a series, and a change of method is no step" {
	finds 1 "worse shrink.reads roll-back: step at $FIXTURES/sim-intel-fault.log" "$FIXTURES"/sim-intel{,,-fault}.log
	finds 4 "" "$FIXTURES"/qemu-no-pmu.log{,}
	records | with_cost 50 49 51 | sed '/^metric/s/$/ copies=8/' | frame dddd pass >new.log
	finds 0 "" pass.log pass.log new.log new.log
	records | with_cost 150 149 151 | sed '/^metric/s/$/ copies=8/' | frame dddd pass >new.log
	finds 1 "worse cost.read rdmsr: step at new.log" pass.log pass.log new.log new.log
}
