#!/usr/bin/env bats
# Known failures, experiments that are left out, and a narrow run against a wide baseline.
# shellcheck disable=SC2154,SC2016 # bats sets stderr; the hostile text is meant as it stands

load common
load logs
load changes

setup() {
	enter_folder_of_logs
	echo 'count.* instr* # bug 7' >known
}

both_fail() { records | with_status fail | sed 's/branches pass/branches fail/' | frame dddd fail; }

# asked OPTIONS [KEYS]: edits `records` so that the run had these kernel options.
asked() { sed "1s|\$| options=\"$1\" ${2-}|"; }

@test "a known failure is shown as known in every format, and does not fail the run" {
	for format in "${FORMATS[@]}"; do
		exits 0 barepmu report --format "$format" --expect known fail.log
		contains "$output" "bug 7"
		contains "$output" "0 (1 of 8 cases)"
		case $format in
		text) contains "$output" "PASS WITH KNOWN FAILURES" && contains "$output" "KNOWN FAILURE in count.exact" ;;
		json) equal "$(json '"\(.verdict) \(.exit_status) \(.experiments[0].known) \(.trust.counting.answer)"')" "fail 0 bug 7 no" ;;
		tap) contains "$output" "not ok 1 - count.exact # TODO known failure: bug 7" && prove -e cat <(echo "$output") ;;
		junit) contains "$output" 'failures="0" errors="0" skipped="1"' ;;
		esac
	done
	exits 0 barepmu capture --expect known fail.log
	exits 0 barepmu compare --expect known pass.log fail.log
	contains "$output" "known    count.exact instructions: pass -> fail"
	exits 0 barepmu report --expect <(echo '*') "$FIXTURES/sim-intel-fault.log"
}

@test "an entry excuses no other check, no error, and no cost" {
	both_fail >both.log
	exits 1 barepmu report --expect known both.log
	contains "${lines[0]}" "FAIL"
	lacks "$output" "KNOWN FAILURE"
	exits 1 barepmu compare --expect known pass.log both.log
	exits 1 barepmu report --expect known <(cat both.log fail.log)
	echo '*' >all
	exits 0 barepmu report --expect all both.log
	exits 3 barepmu report --expect all <(records | with_status error | frame dddd error)
	lacks "$output" "no longer"
	exits 3 barepmu report --expect all <(sed 8d fail.log)
	exits 1 barepmu compare --expect all pass.log <(costing 200 199 201)
	exits 1 barepmu compare --expect all pass.log <(records | head -8 | frame dddd pass)
}

@test "a warning is excused where it would count" {
	exits 0 barepmu report --strict --expect known --format tap warn.log
	contains "$output" "# TODO known failure: bug 7"
	records | with_status warn | sed 's/meaning=/missed=1\/8 &/' | frame dddd warn >steady.log
	exits 1 barepmu compare pass.log steady.log
	exits 0 barepmu compare --expect known pass.log steady.log
}

@test "an entry that no longer fails is reported in every format, and changes no status" {
	for format in "${FORMATS[@]}"; do
		exits 0 barepmu report --strict --format "$format" --expect known pass.log
		contains "$output" "count.* instr* (line 1 of known) no longer fails"
	done
	printf 'count.exact typo\ncuont.exact\noverflow.once\n' >slips
	exits 1 barepmu report --format json --expect slips fail.log
	equal "$(json '[.unmet[].why] | join("; ")')" \
		"matches no check of that experiment; matches no experiment of this run; no longer fails"
	exits 0 barepmu report --format json --expect slips <(records | sed '2,5d; $s/pass/skip/; /^check over/d' | asked 'run=o*,cost.*' | frame dddd pass)
	equal "$(json .unmet)" null
}

@test "the list reads the same however it was saved" {
	local expected
	expected=$(barepmu report --expect known fail.log)
	printf '\xef\xbb\xbf\r\n# heading\r\n\r\n\t count.*\tinstr*\t#\tbug 7 \r\n' >known
	equal "$(barepmu report --expect known fail.log)" "$expected"
	printf 'count.* instr*#bug 7' | iconv -t UTF-16 >known
	equal "$(barepmu report --expect known fail.log)" "$expected"
	: >known
	exits 1 barepmu report --expect known fail.log
}

@test "a line that cannot be understood is refused with its number" {
	for line in 'count.exact instructions since 6.9' 'count.[ex' "'count.*'" 'count.exact,count.other' 'count.exact: x'; do
		printf '# first\r\n\r\n%s\r\n' "$line" >slip
		exits 2 barepmu report --expect slip fail.log
		contains "$stderr" "slip:3: "
		equal "$output" ""
	done
	exits 2 barepmu run --target sim:intel --expect absent
	contains "$stderr" "cannot read absent"
	exits 2 barepmu report --expect /dev/zero fail.log
	exits 2 barepmu capture --expect known --log known fail.log
	contains "$stderr" "which this command reads"
}

@test "a reason stays text" {
	printf 'count.exact # =1+1 <script> "\033[2J Grüße\n' >known
	for format in "${FORMATS[@]}"; do
		exits 0 barepmu report --format "$format" --expect known fail.log
		contains "$output" "Grüße"
		lacks "$output" $'\e'
		case $format in
		html | junit) lacks "$output" "<script" ;;
		csv) equal "$(grep -cE '(^|[,;])"?=' <<<"$output")" 0 ;;
		esac
	done
}

@test "what a run was not asked for is no regression, and what it was asked for is" {
	narrow() { records | head -8 | asked "$@" | frame dddd pass; }
	for options in 'run=count.*,cost.read' 'skip=over*' 'run=* skip=smp.*,overflow.once'; do
		exits 0 barepmu compare pass.log <(narrow "$options")
		contains "$output" "1 experiment: run -> not asked for"
	done
	for options in 'run=c*,overflow.*' 'run=c*,overflow.once' 'skip=smp.*' 'end=reboot'; do
		exits 1 barepmu compare pass.log <(narrow "$options")
		contains "$output" "overflow.once: pass -> absent"
	done
	# An opt-in experiment runs only when it is named in full.
	exits 0 barepmu compare <(records | asked 'run=*,overflow.once' | frame aaaa pass) <(narrow end=reboot)
	scripted() { records | sed s/overflow.once/script.mine/ | asked end=reboot "$1" | frame aaaa pass; }
	exits 0 barepmu compare <(scripted 'host.target=kvm host.scripts=a.pmu') <(narrow end=reboot host.target=kvm)
	exits 1 barepmu compare <(scripted 'host.target=kvm host.scripts=a.pmu') <(narrow end=reboot 'host.target=kvm host.scripts=a.pmu')
	exits 1 barepmu compare <(scripted '') <(narrow end=reboot)
}

@test "run takes --skip and --expect, logs its date and name, and passes against a whole run of the first release" {
	local before=$EPOCHSECONDS
	echo 'count.exact # dead' >known
	on sim:intel 0 --fault dead-counter --expect known --log new.log \
		--append host.name=lab7 'info.*' count.exact cost.unmask --skip 'info.[!p]*' --skip 'cost.*,smp.*'
	equal "$(json '[.experiments[].name] | join(" ")')" "info.pmu count.exact"
	contains "$(json '.notes[]')" "Left out on request (--skip): info.[!p]*,cost.*,smp.*"
	lacks "$(json '.experiments[1].rerun')" skip
	(($(date -ud "$(json .machine.date)" +%s) - before < 3600 && before - $(date -ud "$(json .machine.date)" +%s) < 60))
	exits 1 barepmu report --format csv new.log
	contains "${lines[1]}" ",new.log,lab7,20"
	exits 0 barepmu run --target sim:intel count.exact --baseline "$FIXTURES/sim-intel.log"
	exits 1 barepmu run --target sim:intel count.exact --baseline "$FIXTURES/sim-intel.log" --fault dead-counter
	lacks "$output" "pass -> absent"
}

@test "--skip is checked before any boot, and reaches an image" {
	exits 2 barepmu run --target sim:intel --skip cuont.exact
	contains "$stderr" "no experiment matches 'cuont.exact'"
	exits 2 barepmu run --target sim:intel 'count.*' --skip 'c*'
	contains "$stderr" "leaves nothing to run"
	exits 2 barepmu image lava -o job.yaml --skip '*'
	exits 2 barepmu run --target sim:intel --append skip=count.exact
	exits 0 barepmu image lava -o job.yaml --url https://files.example.org --skip 'smp.*' --skip overflow.long
	contains "$(<job.yaml)" "skip=smp.*,overflow.long"
}
