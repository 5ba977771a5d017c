#!/usr/bin/env bats
# Against a baseline, whatever the machine does worse is a regression, and nothing else is.
# shellcheck disable=SC2154 # bats sets output

load common
load logs
load changes

setup() { enter_folder_of_logs; }

intel() { barepmu run --target sim:intel "$@"; }

# missing STATUS KEYS: a log whose check `instructions` has this status, and these keys for its cases.
missing() { records | with_status "$1" | sed "/instructions/s|\$| $2|" | frame dddd "$1"; }

# rebuilt: edits `records` so that another barepmu wrote them.
rebuilt() { sed '1s/$/ build=0.2.0-abc/'; }

# figure EXPERIMENT MEDIAN LEAST MOST [KEYS]
figure() {
	records | sed "s/cost.read/$1/; /^metric/s/unit=.*/unit=events samples=101 min=$3 median=$2 p99=$4 max=$4 ci=$2:$2 ${5-}/" |
		frame dddd pass
}

@test "a check logs the counters, events, accesses, registers and values that it missed in" {
	exits 1 intel --fault dead-counter --format json count.exact count.gates
	cases() { json -c --arg e "$1" --arg c "$2" ".experiments[] | select(.name == \$e).checks[] | select(.name == \$c).cases | $3"; }
	equal "$(cases count.exact advances '[.missed, .counters, .events, .noise]')" '[1,["pmc3"],["instructions"],false]'
	equal "$(cases count.exact branches '[.values, (.workloads | index("loop") != null), .off]')" '[["0x1","0x3e8"],true,8000]'
	equal "$(cases count.gates resumes '[.counters, .accesses]')" '[["pmc3"],["global","enable","rings","selector"]]'
	exits 0 intel --fault kvm-global-ctrl-reset-zero --format json register.boot-state
	equal "$(cases register.boot-state power-on .registers)" '["GLOBAL_CTRL"]'
}

@test "a failure on another counter does not hide behind a known one" {
	for case in "dead-counter dead-fixed-counter count.exact" "wrong-width fixed-wrong-width overflow.wrap" \
		"lost-interrupt lost-fixed-interrupt overflow.sustained"; do
		read -r known other experiment <<<"$case"
		exits 1 intel --fault "$known" --log old.log "$experiment"
		exits 0 intel --fault "$known" --baseline old.log "$experiment"
		exits 1 intel --fault "$other" --baseline old.log "$experiment"
		contains "$output" "new: fixed"
	done
}

@test "cases are compared by their keys, whatever the words say" {
	local known="missed=2/8 counters=pmc0,pmc1 accesses=rdmsr off=100 roughly-off=10"
	for worse in "missed=2/8 counters=pmc0,pmc2" "missed=1/8 counters=pmc0 accesses=rdpmc" "missed=3/8 counters=pmc0,pmc1" \
		"missed=2/8 counters=pmc0,pmc1 off=200" "missed=4/9 counters=pmc0" "missed=1/8 counters=pmc0 roughly-off=1000"; do
		exits 1 barepmu compare <(missing fail "$known") <(missing fail "$worse")
	done
	for same in "$known" "missed=1/8 counters=pmc1 accesses=rdmsr off=102" "missed=3/12 counters=pmc0,pmc1 events=cycles"; do
		exits 0 barepmu compare <(missing fail "$known") <(missing fail "$same")
	done
}

@test "the known cases of a series are those of all its boots" {
	boot() { records | with_status fail | sed "1s|\$| host.repeat=$1/2|; /instructions/s|\$| missed=1/8 counters=$2|" | frame "b$1" fail; }
	{ boot 1 pmc0 && boot 2 pmc1; } >series.log
	exits 0 barepmu compare series.log <(missing fail "missed=1/8 counters=pmc1")
	exits 1 barepmu compare <(missing fail "missed=1/8 counters=pmc0") series.log
}

@test "a log of the first release, which has no keys, still tells a known failure from a new one" {
	seen() { records | with_status fail | sed "s|\"0 (1 of 8 cases)\"|\"$1 on $2, loop(1) (1 of 8 cases)\" ${3-}|" | frame dddd fail; }
	exits 0 barepmu compare <(seen 0 pmc3) <(seen 1 pmc3 "missed=1/8 counters=pmc3")
	exits 1 barepmu compare <(seen 0 pmc3) <(seen 0 fixed0 "missed=1/8 counters=fixed0")
	exits 1 barepmu compare <(seen 0 "pmc3 by its enable") <(seen 0 "pmc3 by its global" "missed=1/8 counters=pmc3 accesses=global")
	exits 1 barepmu compare <(seen 0 pmc3) <(seen 0 pmc0 "missed=9/9 counters=pmc0,pmc3")
}

@test "a failure that gives way to a warning in other cases is no gain" {
	exits 0 barepmu compare <(missing fail "missed=1/8 counters=pmc0") <(missing warn "missed=1/8 counters=pmc0")
	exits 1 barepmu compare <(missing fail "missed=1/8 counters=pmc0") <(missing warn "missed=1/8 counters=pmc1")
}

@test "a script's known failure may not grow, nor the script be cut short" {
	printf '%s\n' "experiment grows" 'expect count("instructions", asm(".rept 8; cpuid; .endr")) == 9' "experiment cut" \
		"expect 1 == 1" 'require count("instructions", asm("cpuid")) == 1' 'record "n", 1' >mine.pmu
	exits 1 intel --log old.log mine.pmu
	exits 1 intel --fault kvm-emulated-insn-uncounted --baseline old.log mine.pmu
	contains "$output" "further off"
	contains "$output" "whole -> cut short"
}

@test "no boot's wrong count or lost event hides among the others" {
	boot() { records | sed "1s|\$| host.repeat=$1/3|; /^metric/s/unit=.*/unit=count samples=1 min=$2 median=$2 p99=$2 max=$2 exact=1/" |
		cat - <(printf '%s info.pmu 0 %s\n' begin n=4 fact "events ${3-cycles}" result pass) | frame "b$1" pass; }
	{ boot 1 1 && boot 2 1 && boot 3 1; } >good.log
	exits 0 barepmu compare good.log good.log
	exits 1 barepmu compare good.log <(boot 1 1 && boot 2 0 && boot 3 1)
	exits 3 barepmu report <(boot 1 1 && boot 2 1 branches && boot 3 1)
}

@test "--log leaves alone a mail that quotes a log, and a log with notes" {
	{ echo "Look:" && sed 's/^/> /' pass.log; } >mail.txt
	{ cat pass.log && echo "That was the old kernel."; } >notes.log
	for file in mail.txt notes.log; do
		exits 2 barepmu capture --log $file - <fail.log
		contains "$stderr" "would overwrite $file"
	done
	for _ in 1 2; do exits 0 barepmu capture --log-all --log all.log - <mail.txt; done
}

@test "what a snippet writes to an MSR is put back" {
	printf '%s\n' "experiment writes" 'run(asm("mov ecx, 0x175; xor edx, edx; mov eax, 8; wrmsr"))' \
		"expect rdmsr(0x175) == 8" "experiment after" "expect rdmsr(0x175) == 0" >mine.pmu
	exits 0 intel --set guard=0 mine.pmu
}

@test "a new warning is a regression unless noise can raise it" {
	changes 1 "worse count.exact instructions: pass > warn" pass.log <(missing warn "missed=1/8")
	changes 0 "changed count.exact instructions: pass > warn" pass.log <(missing warn "missed=1/8 noise=1")
	exits 1 barepmu compare <(missing warn "missed=1/8 noise=1") <(missing warn "missed=1/8")
	exits 1 barepmu compare <(missing warn "missed=1/8 counters=pmc0") <(missing warn "missed=1/8 counters=pmc1")
	changes 0 "" <(missing warn "missed=1/8 noise=1 counters=pmc0") <(missing warn "missed=2/8 noise=1 counters=pmc0,pmc1")
	exits 0 intel --log good.log register.boot-state
	for format in tap junit; do
		exits 1 intel --fault kvm-global-ctrl-reset-zero --baseline good.log --format $format register.boot-state
		grep -qE '^not ok .*power-on|failures="1"' <<<"$output"
	done
}

@test "a lost counter, bit of width or feature is a regression, and a gained one is not" {
	exits 0 intel --set counters=8 --log many.log info.pmu count.exact
	exits 1 intel --set counters=2,width=32 --log few.log --baseline many.log --format json info.pmu count.exact
	equal "$(json '[.comparison.changes[] | select(.effect == "worse").subject] | join(" ")')" "general-counters counter-width"
	exits 0 barepmu compare few.log many.log
	offering() { { records && printf '%s info.pmu 0 %s\n' begin n=4 fact "events \"$1\"" result pass; } | frame dddd pass; }
	changes 1 "worse info.pmu events: cycles ref-cycles > ref-cycles" <(offering "cycles ref-cycles") <(offering ref-cycles)
	exits 0 barepmu compare <(offering ref-cycles) <(offering "cycles ref-cycles")
}

@test "one odd boot does not hide a cost that the others show" {
	exits 1 barepmu compare <(series 86 86 86 86 86) <(series 860 860 86 860 860)
	exits 1 barepmu compare <(series 86 860 86 86 86) <(series 860 860 860 860 860)
	exits 0 barepmu compare <(series 86 86 86 86 86) <(series 86 860 86 86 860)
	changes 0 "changed cost.read rdmsr: 86 [86, 860] > 860 [86, 860]" <(series 86 860 86) <(series 860 86 860)
}

@test "costs that shift by up to 8% from boot to boot give no alarm in a series of five, and a rise of a third does" {
	RANDOM=1
	shifting() { for _ in 1 2 3 4 5; do echo $(($1 * (920 + RANDOM % 161) / 1000)); done >medians; }
	for number in $(seq 6); do
		shifting 1000 && xargs <medians >"healthy-$number"
		# shellcheck disable=SC2046 # one word for each boot
		series $(<"healthy-$number") >"healthy-$number.log"
	done
	shifting 1333
	# shellcheck disable=SC2046
	series $(<medians) >slower.log
	for old in healthy-*.log; do
		for new in healthy-*.log; do exits 0 barepmu compare "$old" "$new"; done
		exits 1 barepmu compare "$old" slower.log
	done
}

@test "a skid well beyond its spread is a regression" {
	exits 0 intel --log good.log overflow.skid
	exits 1 intel --set skid=10000 --baseline good.log overflow.skid
	exits 0 barepmu compare <(figure overflow.skid 4 0 8) <(figure overflow.skid 2000 50 4000)
	exits 0 barepmu compare <(figure overflow.skid 18 9 23) <(records | sed 's/cost.read/overflow.skid/
		/^metric/s/unit=.*/unit=events samples=51 min=2 median=142 p99=4800 max=4800 ci=67:194 bins=2:49,3000:1,4800:1/' | frame dddd pass)
	exits 0 barepmu compare <(figure overflow.skid 100 95 105) <(figure overflow.skid 150 145 155)
	exits 1 barepmu compare <(figure overflow.skid 100 95 105) <(figure overflow.skid 500 495 505)
}

@test "an exact count may not change, but for the interrupts in a long one" {
	exits 0 intel --log good.log --count instructions --asm cpuid
	exits 1 intel --fault kvm-emulated-insn-uncounted --baseline good.log --count instructions --asm cpuid
	exits 0 barepmu compare <(figure a.b 2000000 2000000 2000000) <(figure a.b 2000009 2000009 2000009 exact=1)
	exits 1 barepmu compare <(figure a.b 20 20 20) <(figure a.b 21 21 21 exact=1)
	exits 0 barepmu compare <(figure a.b 20 20 20) <(figure a.b 900 900 900)
}

@test "a check that another barepmu dropped or added is listed so, and counts only if it fails" {
	exits 0 barepmu compare pass.log <(records | rebuilt | grep -v branches | frame dddd pass)
	contains "$output" "dropped"
	records | grep -v instructions | frame aaaa pass >before.log
	exits 0 barepmu compare before.log <(records | rebuilt | with_status warn | sed '/instructions/s|$| missed=1/8|' | frame dddd warn)
	contains "$output" "added"
	exits 1 barepmu compare before.log <(missing warn missed=1/8)
	exits 1 barepmu compare before.log <(records | rebuilt | with_status warn | sed '/instructions/s|$| missed=1/8|; /branches/d' | frame dddd warn)
	exits 1 barepmu compare before.log <(records | rebuilt | with_status fail | frame dddd fail)
}

@test "a script's checks are matched by their condition, and its cases by their turn" {
	script() { printf '%s\n' "experiment a" "$@" >mine.pmu; }
	script "expect counters == 99" "expect width == 48" "for i in 0 to 4" "expect i != 1" end
	exits 1 intel --log old.log mine.pmu
	script "# A comment." "expect width==48" "expect counters == 99" "for i in 0 to 4" "expect i != 1" end
	exits 0 intel --baseline old.log mine.pmu
	script "expect width == 7" "expect width == 48" "for i in 1 to 5" "expect i != 1" end
	exits 1 intel --baseline old.log --format json mine.pmu
	equal "$(json '[.comparison.changes[] | select(.effect == "worse") | "\(.before) > \(.after)"] | join("; ")')" \
		"absent > fail; fail > fail; fail > absent"
}

@test "a failure is kept though the machine resets before its experiment ends" {
	printf '%s\n' "experiment a" "expect 0 == 1" 'run(asm("push 0; push 0; lidt [rsp]; int3"))' >reset.pmu
	exits 3 intel --log reset.log --format json reset.pmu
	equal "$(json -c '.experiments[] | [.status, .checks[].expected]')" '["error","0 == 1"]'
	exits 3 barepmu report reset.log
	contains "$output" "0 == 1"
	exits 1 intel --fault dead-counter --log whole.log --format json count.exact
	equal "$(json '[.experiments[].checks[] | select(.name == "advances")] | length')" 1
	exits 3 barepmu report --format json <(sed '/ check /,$d' whole.log)
	equal "$(json '.experiments[].checks[] | select(.name == "advances").cases.counters[]')" pmc3
}

@test "a host that has the fix, or no watchdog, is not excused" {
	exits 1 barepmu run --target sim:kvm-amd --append host.nmi_watchdog=0 count.together
	says "other users"
	exits 0 barepmu run --target sim:kvm-intel --append host.kernel=6.1.0-40-amd64 register.rdpmc
	contains "$output" kvm-fast-rdpmc
	exits 1 barepmu run --target sim:kvm-intel --append host.kernel=6.12.54 register.rdpmc
}

@test "20,000 checks of different names compare in a moment" {
	many() { { records | head -n 2 && seq -f "check count.exact 0 $1%g pass" 20000 && echo "result count.exact 0 pass"; } | frame dddd pass; }
	many a >a.log
	many b >b.log
	(ulimit -t 2 && exits 1 barepmu compare a.log b.log)
}
