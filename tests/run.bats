# barepmu run: exit statuses, recovery from a crash, limits, and what it leaves behind.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export TMPDIR="$PWD/temp, folder"
	mkdir "$TMPDIR"
	# The real QEMU, with a record of each start.
	program qemu <<-E
		[[ \$1 == --version ]] || { echo \$\$ >>'$PWD/pids' && echo "\$*" >>'$PWD/commands'; }
		exec qemu-system-x86_64 "\$@"
	E
}

is_gone() { [[ $(ps -o state= -p "$1") != [RSD]* ]]; }

is_empty() { [[ -z $(find "$1" -mindepth 1 -maxdepth 1 -name 'barepmu.*') ]]; }

nothing_is_left() {
	local pid
	while read -r pid; do
		is_gone "$pid" || return
	done <pids
	is_empty "$TMPDIR"
}

# A script whose second experiment runs the given code.
script_with() {
	cat >three.pmu <<-E
		experiment before
		expect 1 == 1
		experiment culprit
		record "never", time(asm("$1")), "ticks"
		experiment after
		expect 2 == 2
	E
}

# With no interrupt table, the next exception is a triple fault.
TRIPLE_FAULT='push 0; push 0; lidt [rsp]; ud2'
# Keeps the kernel's own hang alarm out of it.
NO_ALARM=(--append timeout=0)

@test "a healthy run is 0, with results alone on standard output, no network and nothing left" {
	on sim:intel 0 --qemu bin/qemu --log 'a, b.log' cost.read
	equal "$(json '[.verdict, .complete, .machine.environment] | join(" ")')" "pass true simulated"
	equal "$stderr" ""
	contains "$(<commands)" "-nodefaults"
	contains "$(<commands)" "-nic none"
	nothing_is_left
	local live=$output
	exits 0 barepmu report --format json 'a, b.log'
	equal "$(json .experiments)" "$(jq .experiments <<<"$live")"
}

@test "a failed check is 1" {
	printf 'experiment wrong\nexpect 1 == 2\n' >'a, b.pmu'
	on sim:intel 1 'a, b.pmu' cost.read
	equal "$(status_of script.wrong) $(status_of cost.read)" "fail pass"
}

@test "what only the simulator or the kernel can refuse is 2, and an earlier log stays until a record comes" {
	local older=$ROOT/tests/fixtures/format-1/sim-intel.log
	cp "$older" log
	exits 2 barepmu run --target sim:amd --set version=6 --log log
	contains "$stderr" version
	run ! barepmu run --target sim:intel --log log count.exact -- -bogus
	cmp log "$older"
	exits 2 barepmu run --target sim:intel --append cpu=7 --log log cost.read
	contains "$(<log)" 'refused "cpu=7'
}

@test "a log that cannot be saved is 3, in the report too" {
	on qemu:x86 3 --log /dev/full info.self-test
	equal "$(json .exit_status)" 3
}

@test "qemu:x86 has no PMU, says so, and is 4" {
	on qemu:x86 4 --log log
	equal "$(json .machine.pmu) $(json .complete)" "none true"
	exits 4 barepmu report log
	contains "${output,,}" "no pmu"
}

@test "a triple fault costs one experiment, is 3, and the saved log says the same" {
	script_with "$TRIPLE_FAULT"
	on sim:intel 3 --qemu bin/qemu --log log three.pmu
	equal "$(statuses)" "pass error pass"
	contains "$(tail -n 1 commands)" "resume=2"
	contains "$stderr" "the machine reset after a triple fault at 0x"
	nothing_is_left
	exits 3 barepmu report --format json log
	equal "$(statuses)" "pass error pass"
}

@test "silence costs one experiment" {
	script_with 'cli; 1: hlt; jmp 1b'
	on sim:intel 3 --qemu bin/qemu --silence 15 "${NO_ALARM[@]}" three.pmu
	equal "$(statuses)" "pass error pass"
	contains "$stderr" "15 s of silence"
	nothing_is_left
}

@test "the time limit ends a run" {
	touch pids # on a busy machine the limit may come before QEMU has started
	exits 3 barepmu run --target sim:intel --qemu bin/qemu --timeout 1 -- -S
	contains "$stderr" "time limit of 1 s"
	(($(wc -l <pids) <= 1))
	nothing_is_left
}

@test "a guest that halts after its end line is stopped, and passes" {
	exits 0 barepmu run --target sim:intel --qemu bin/qemu --append end=halt cost.read
	nothing_is_left
}

@test "a signal leaves no process and no file" {
	local signal pid status
	for signal in INT TERM HUP KILL; do
		rm -f pids
		env --default-signal barepmu run --target sim:intel --qemu bin/qemu --timeout 200 -- -S 3>&- &
		pid=$!
		eventually test -s pids
		kill -"$signal" "$pid"
		wait "$pid" && status=0 || status=$?
		equal "$status" $((128 + $(kill -l "$signal")))
		[[ $signal != KILL ]] || eventually nothing_is_left
		nothing_is_left
	done
}

@test "QEMU's own complaints are passed on" {
	exits 3 barepmu run --target sim:intel --verbose -- -name $'\e[0m' -no-such-option
	contains "$stderr" "-no-such-option: invalid option"
	lacks "$stderr" $'\e'
	exits 3 env PATH=/nonexistent "$BUILD/barepmu" run --target sim:intel
	contains "$stderr" "qemu-system-x86"
}

@test "a QEMU that quits, or is told to, is not taken for a guest that crashed" {
	local target pid
	for target in sim:intel qemu:x86; do
		exits 3 barepmu run --target "$target" --qemu /bin/true
		equal "$stderr" "barepmu: QEMU ended before its guest had printed anything"
	done
	exits 3 barepmu sim --qemu /bin/true "$BUILD/barepmu-x86_64.elf"
	barepmu sim --qemu bin/qemu --append run=info.pmu "$BUILD/barepmu-x86_64.elf" >console 2>messages </dev/null 3>&- &
	pid=$!
	eventually grep -q 'barepmu end' console
	kill "$(<pids)"
	wait "$pid" && status=0 || status=$?
	equal "$status" 3
	contains "$(<messages)" "QEMU was told to stop"
}

@test "the rerun line of --asm, on a QEMU with arguments of its own, does the same again" {
	on sim:intel 3 --qemu qemu-system-x86_64 --user --count instructions,branches \
		--asm $'mov al, \'"\'\nud2 # 100%41' -- -m 264 -rtc clock=vm
	local rerun reason
	rerun=$(json '.experiments[0].rerun') reason=$(reason_of script.count)
	contains "$reason" "#UD"
	equal "$rerun" "barepmu run --target sim:intel --qemu qemu-system-x86_64 --count instructions,branches --user \
--asm 'mov al, '\\''\"'\\''\\nud2 # 100%41' -- -m 264 -rtc clock=vm"
	exits 3 bash -c "${rerun/run/run --format json}"
	contains "$(reason_of script.count)" "#UD${reason#*#UD}"
}

@test "no folder or password of the user's reaches a log or a report" {
	local home=$PWD/home/alice format
	mkdir -p "$home"
	cp bin/qemu "$home/my-qemu"
	cp "$ROOT/tests/fixtures/format-1/sim-intel.log" "$home/run.log"
	exits 1 env TMPDIR="$home" barepmu run --target sim:intel --fault dead-counter --qemu "$home/my-qemu" --log run.log \
		count.exact -- -object secret,id=s,data=hunter2 -L "$home" -smp 1 -M "pc,dt-compatible=$home/x" -smp sockets=1
	contains "$output" "--qemu .../my-qemu count.exact -- -object ... -L ... -smp 1 -M pc,dt-compatible=... -smp sockets=1"
	on sim:intel 3 --log none.log -- -drive "file=$home/disk,password-secret=hunter2"
	contains "$stderr" hunter2
	cat run.log none.log - <<<"$output" >mailed
	for format in text json tap junit csv html; do
		barepmu report --format "$format" --baseline "$home/run.log" "$PWD/run.log" >>mailed || equal $? 1
	done
	barepmu capture --format json "$home/my-qemu" >>mailed || equal $? 3
	contains "$(<mailed)" "run.log (2)"
	equal "$(grep -c -e alice -e hunter2 -e "$PWD" mailed)" 0
}

@test "a QEMU without plugins gets a named error" {
	program old-qemu <<<'echo "qemu: -plugin x.so: plugin interface not enabled in this build" >&2; exit 1'
	exits 3 barepmu run --target sim:intel --qemu bin/old-qemu
	contains "$stderr" "--enable-plugins"
}

@test "--repeat boots that often, each time with another seed" {
	on sim:intel 0 --qemu bin/qemu --set noise=7 --repeat 3 --log log cost.read
	equal "$(grep -o 'host.set="[^"]*' log | cut -d= -f3 | xargs)" "7 8 9"
	equal "$(grep -o ' noise=[0-9]*' commands | tr -d '\n')" " noise=7 noise=8 noise=9"
	equal "$(json '[.experiments[] | select(.name == "cost.read")] | length')" 1
}

@test "--baseline passes the same costs, fails a rise, and is not overwritten by --log" {
	exits 0 barepmu run --target sim:intel --set rdmsr=100 --log good.log cost.read
	exits 0 barepmu run --target sim:intel --set rdmsr=100 --baseline good.log cost.read
	exits 1 barepmu run --target sim:intel --set rdmsr=115 --baseline good.log cost.read
	exits 2 barepmu run --target sim:intel --baseline good.log --log good.log cost.read
	exits 2 barepmu run --target sim:amd --baseline good.log cost.read
}

@test "git bisect run finds the commit that raised a cost, and skips those it cannot test" {
	barepmu run --target sim:intel --set rdmsr=100 --log good.log cost.read >/dev/null
	git init -q history
	cd history
	git config user.name tester
	git config user.email tester@example.invalid
	local step
	for step in 1:100 2:100 3:100 4:broken 5:missing 6:100 7:130 8:130; do
		# Each commit's "QEMU" gives RDMSR a cost of its own.
		case ${step#*:} in
		missing) rm qemu ;;
		broken) printf '#!/bin/bash\nexit 1\n' >qemu ;;
		*) printf '#!/bin/bash\nexec qemu-system-x86_64 "${@/rdmsr=100/rdmsr=%s}"\n' "${step#*:}" >qemu && chmod +x qemu ;;
		esac
		git add -A
		git commit -q --allow-empty -m "step ${step%:*}"
	done
	git bisect start HEAD HEAD~7
	git bisect run barepmu run --bisect --target sim:intel --qemu ./qemu --set rdmsr=100 --baseline ../good.log cost.read
	equal "$(git log -1 --format=%s refs/bisect/bad)" "step 7"
	contains "$(git bisect log)" "# skip:"
	exits 125 barepmu run --bisect --target qemu:x86 cost.read

	# A mistake that only the kernel or the simulator can see stops git, and blames no commit.
	exits 2 env -u GIT_EXEC_PATH barepmu run --bisect --target sim:intel --append cpu=7 cost.read
	git bisect start refs/bisect/bad refs/bisect/bad~6
	run ! git bisect run barepmu run --bisect --target sim:amd --set version=6
	equal "$(git bisect log | grep -c '^git bisect \(bad\|skip\)')" 0
}

@test "a migration that fails is an error, with QEMU's reason" {
	script_with 'mov dx, 0x505; mov al, 1; out dx, al'
	# The second QEMU has less memory than the first.
	program mismatched <<<'[[ $* != *-incoming* ]] || set -- "$@" -m 384; exec bin/qemu "$@"'
	on sim:intel 3 --qemu bin/mismatched --migrate three.pmu
	equal "$(statuses)" "pass error pass"
	contains "$stderr" "the migration failed: "
	nothing_is_left
}

@test "sim boots an image from an awkward path, with its options and module" {
	cp "$BUILD/barepmu-x86_64.elf" 'my, kernel'
	printf 'experiment carried\nexpect 1 == 1\n' >'my, module'
	exits 0 barepmu sim --qemu bin/qemu --append 'run=cost.read,script.* end=reboot' --initrd 'my, module' 'my, kernel'
	contains "$output" "- cost.read"
	contains "$output" "- script.carried"
	nothing_is_left
}

@test "sim refuses what is no kernel, and keeps its time limit" {
	exits 2 barepmu sim "$ROOT/LICENSE"
	exits 3 barepmu sim --timeout 1 "$BUILD/barepmu-x86_64.elf" -- -S
	contains "$stderr" "time limit"
}
