#!/usr/bin/env bats
# barepmu capture, on a pseudo-terminal, standard input and a command.
# shellcheck disable=SC2154 # bats sets stderr

load common
load logs

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	LOG=$FIXTURES/sim-intel.log
}

teardown() { [[ ! ${cable-} ]] || kill "$cable" 2>/dev/null || true; }

# Makes the terminal ./tty. What is written to descriptor 8 comes down the line.
plug_in() {
	mkfifo line
	socat -u PIPE:line PTY,link=tty 3>&- &
	cable=$!
	exec 8>line
	eventually test -e tty
}

start_capture() {
	plug_in
	barepmu capture --format json --log saved.log "$@" tty >report.json 2>messages 3>&- 8>&- &
	capture=$!
	eventually grep -qs listening messages
}

capture_exits() {
	local seen=0
	wait "$capture" || seen=$?
	output=$(<report.json)
	equal "$seen" "$1"
}

@test "it sets the line, saves lines as they come, shows progress, and ends at the end line" {
	start_capture --baud 9600 --linger 600
	equal "$(stty -F tty speed)" 9600
	head -n 60 "$LOG" | tee begun.log >&8
	eventually cmp -s saved.log begun.log
	eventually grep -q '^\[1\] info\.' messages
	sleep 3.1 # a boot that ends sooner is taken for replayed history
	tail -n +61 "$LOG" >&8
	capture_exits 0
	cmp saved.log "$LOG"
	equal "$output" "$(barepmu report --format json "$LOG")"
}

@test "an idle line ends at the time-out" {
	start_capture --timeout 1
	capture_exits 3
	contains "$(json '.problems[]')" "the time-out of 1 s ran out; not one byte arrived"
}

@test "a dropped line names the experiment that was running" {
	start_capture
	sed '/| begin cost.read /q' "$LOG" >&8
	eventually grep -q 'begin cost.read .*|.$' saved.log
	kill "$cable"
	capture_exits 3
	contains "$(json '.problems[]')" "while cost.read was running: the connection to tty closed"
}

@test "attached late, it names what it missed" {
	start_capture --linger 1
	tail -c 3000 "$LOG" >&8
	capture_exits 3
	contains "$(json '.problems[]')" "records 0 to"
}

@test "attached late, it takes the rest from a reprint" {
	start_capture --linger 600
	tail -c 3000 "$LOG" >&8
	eventually grep -q reprint messages
	sleep 3.1
	cat "$LOG" >&8
	capture_exits 0
	equal "$output" "$(barepmu report --format json "$LOG")"
}

@test "a port that lacks the rate is refused" {
	clang -shared -fPIC -x c - -o stubborn.so <<<'int tcsetattr(int fd, int when, const void *line) { return 0; }'
	plug_in
	LD_PRELOAD=$PWD/stubborn.so exits 2 barepmu capture --timeout 5 --baud 9600 tty
	contains "$stderr" "the port does not have that rate"
}

@test "on several boots, capture, report and the saved log agree" {
	enter_folder_of_logs
	head -n -2 fail.log >died.log
	for boots in '1 pass fail' '1 fail pass' '3 pass died' '0 pass warn'; do
		read -r expected first second <<<"$boots"
		exits "$expected" barepmu report <(cat "$first.log" "$second.log")
		exits "$expected" barepmu capture --log saved.log - < <(cat "$first.log" && sleep 0.2 && cat "$second.log")
		exits "$expected" barepmu report saved.log
	done
}

@test "a boot that may be replayed history is announced once" {
	exits 0 barepmu capture - < <(cat "$LOG")
	equal "$(grep -c 'replayed history' <<<"$stderr")" 1
}

@test "a command keeps its input open, and may leave by itself when the capture ends or is interrupted" {
	local console="cat \$1; cat; sleep 0.3; touch freed"
	exits 0 barepmu capture --linger 0 -- sh -c "$console" sh "$LOG"
	rm freed
	barepmu capture -- sh -c "$console" sh /dev/null 2>messages 3>&- &
	eventually grep -qs listening messages
	kill $!
	wait $! || true
	rm freed
}

@test "a command that stays is stopped, and one that fails is named" {
	exits 0 barepmu capture --linger 0 -- sh -c "echo \$\$ >pid; cat '$LOG'; exec sleep 600"
	run ! kill -0 "$(<pid)"
	exits 3 barepmu capture -- sh -c 'exit 7'
	contains "$output" "sh ended with status 7"
}

@test "on a terminal, progress is one line that is rewritten" {
	records | frame aaaa pass >pass.log
	[[ $(on_terminal 'barepmu capture pass.log') =~ $'\r'"[2] cost.read"\ +$'\r'"[3] overflow.once" ]]
}

@test "bad usage leaves an earlier log alone, and makes no new one" {
	cp "$LOG" saved.log
	for log in saved.log new.log; do
		exits 2 barepmu capture --log $log missing-tty
		contains "$stderr" "cannot open missing-tty"
		exits 2 barepmu capture --log $log -- no-such-program
		exits 2 barepmu capture --log $log --baud 9600 -
		exits 2 barepmu capture --log $log
	done
	cmp saved.log "$LOG"
	[[ ! -e new.log ]]
}

@test "--log replaces neither what the capture reads nor what is no log" {
	cp "$LOG" saved.log
	ln -s saved.log link.log
	exits 2 barepmu capture --log link.log saved.log
	# shellcheck disable=SC2094 # that is the mistake
	exits 2 barepmu capture --log saved.log - <saved.log
	exits 2 barepmu capture --log saved.log --baseline link.log "$FIXTURES/sim-intel-fault.log"
	contains "$stderr" "would overwrite saved.log, which this command reads"
	cmp saved.log "$LOG"
	{ echo 'experiment bug' && grep -m 3 check "$LOG"; } | tee bug.pmu >copy
	exits 2 barepmu capture --log bug.pmu "$LOG"
	contains "$stderr" "would overwrite bug.pmu, which is no barepmu log"
	cmp bug.pmu copy
}

@test "an earlier log stays until a record comes, and is then replaced whole, behind its link" {
	tee old.log <"$FIXTURES/sim-intel-fault.log" >copy
	chmod 640 old.log
	ln -s old.log link.log
	exits 3 barepmu capture --log link.log -- false
	exits 3 barepmu capture --log link.log -- echo noise
	contains "$stderr" "link.log keeps its earlier log"
	cmp old.log copy
	exits 0 barepmu capture --log link.log "$LOG"
	cmp old.log "$LOG"
	equal "$(stat -c %a old.log) $(readlink link.log)" "640 old.log"
	equal "$(find . -name '.barepmu*')" ""
}

@test "the log holds nothing else that the console showed, unless that is asked for or no record came" {
	{
		printf 'secret login:\r\nok 1 secret test\r\n# |1| secret\r\n'
		head -n 40 "$LOG" | sed '20s/info/secret\r\n&/'
		printf 'secret reboot\r\nok 2 secret test\r\n'
		cat "$FIXTURES/sim-intel-fault.log"
		echo secret
	} >console
	exits 3 barepmu capture --log saved.log console
	cmp saved.log <(head -n 40 "$LOG" && cat "$FIXTURES/sim-intel-fault.log")
	exits 3 barepmu capture --log saved.log --log-all console
	cmp <(tail -n +2 saved.log) console
	for noise in garbled 'more noise'; do
		exits 3 barepmu capture --log clues.log -- echo "$noise"
		equal "$(tail -n +2 clues.log)" "$noise"
	done
}

@test "a damaged record is as damaged in the saved log" {
	exits 3 barepmu capture --format json --log saved.log <(sed '20s/pass/fail/; 31d' "$LOG")
	contains "$output" "altered or cut"
	equal "$(barepmu report --format json saved.log)" "$output"
}

@test "a log on standard output is added to what is there" {
	for name in - /dev/stdout; do
		echo earlier >job.txt
		barepmu capture --log $name "$LOG" >>job.txt
		cmp job.txt <(echo earlier && cat "$LOG" && barepmu report "$LOG")
	done
	[[ ! -e ./- ]]
}

@test "two captures cannot share a log, before its first record or after" {
	start_capture
	exits 2 barepmu capture --log saved.log "$LOG"
	head -n 20 "$LOG" >&8
	eventually test -s saved.log
	exits 2 barepmu capture --log saved.log "$LOG"
	contains "$stderr" "another barepmu is writing its log to saved.log"
	kill "$cable"
	capture_exits 3
}

@test "a log that cannot be saved is an error, in the report too" {
	exits 3 barepmu capture --format json --log /dev/full "$LOG"
	equal "$(json '.exit_status, .problems[]')" $'3\nThe log could not be saved: No space left on device.'
	equal "$(status_of count.exact)" pass
}
