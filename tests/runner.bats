#!/usr/bin/env bats
# The kernel's runner: options, the raw log, and experiments that go wrong.
# shellcheck disable=SC2154

load common
load logs

# A barepmu whose images hold tests/kernel/aborts.c.
setup_file() {
	cp "$BUILD"/barepmu "$BUILD"/barepmu-sim-{x86.elf,plugin.so} "$BATS_FILE_TMPDIR"
	for arch in x86_64 i586 ppc64; do
		cp "$BUILD/aborts-$arch.elf" "$BATS_FILE_TMPDIR/barepmu-$arch.elf"
	done
}

aborts() { "$BATS_FILE_TMPDIR/barepmu" run --silence 60 --format json --append timeout=1 "$@"; }

# function_at EXPERIMENT: the innermost function that its reason names.
function_at() { reason_of "$1" | sed -n 's/.* is in \([a-z_0-9]*\) (.*/\1/p'; }

# line_at EXPERIMENT: the line of tests/kernel/slips.c that its reason names.
line_at() { sed -n "$(reason_of "$1" | sed -n 's/.*slips\.c:\([0-9]*\))$/\1p/p')" "$ROOT/tests/kernel/slips.c"; }

# boot OPTIONS QEMU-ARGUMENT...: the bare kernel's serial output.
boot() {
	timeout 60 qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot -serial stdio \
		-kernel "$BUILD/barepmu-x86_64.elf" -append "end=reboot $1" "${@:2}" </dev/null
}

# survives_aborts TARGET [EXPERIMENT]...
survives_aborts() {
	local log=$BATS_TEST_TMPDIR/log
	exits 3 aborts --log "$log" --target "$@" aborted.{fault,user-fault,halt,silent,survivor}
	contains "$(reason_of aborted.fault)" "unexpected #UD at 0x"
	equal "$(function_at aborted.fault)" undefined_opcode
	contains "$(json '.experiments[0].checks[0].name')" made-before-the-fault
	contains "$(reason_of aborted.user-fault)" "unexpected #GP at 0x"
	contains "$(reason_of aborted.halt)" "hang at 0x"
	equal "$(function_at aborted.halt)" halt_for_ever
	contains "$(reason_of aborted.silent)" "reported nothing"
	equal "$(status_of aborted.survivor)" pass
	equal "$(grep -c 'barepmu start' "$log")" 1
}

survives_a_spin_too() {
	survives_aborts "$1" aborted.spin
	contains "$(reason_of aborted.spin)" "hang at 0x"
	equal "$(function_at aborted.spin)" spin_with_interrupts_off
}

@test "a fault and a hang each cost one experiment, named with its address: 64-bit" {
	survives_a_spin_too qemu:x86
}

# A halt skips to the alarm, where a spin would take the simulator billions of instructions.
@test "the same in the 32-bit image, on the simulator" {
	survives_aborts sim:p6
}

@test "the same on real silicon" {
	need_kvm
	survives_a_spin_too kvm
}

@test "NULL and a stack overrun are errors of the harness, on each x86 image and on any CPU" {
	for machine in "qemu:x86" "sim:p6" "sim:k7 --cpus 2 --append cpu=1"; do
		# shellcheck disable=SC2086 # several words
		exits 3 aborts --target $machine --log "$BATS_TEST_TMPDIR/log" 'slip.*'
		for slip in load store call; do
			contains "$(reason_of slip.$slip)" "(NULL pointer) at 0"
		done
		contains "$(line_at slip.load)" "forgotten->function"
		contains "$(line_at slip.store)" "forgotten->words"
		contains "$(line_at slip.call)" "unset();"
		contains "$(reason_of slip.stack)" "(stack overrun) at 0x"
		equal "$(function_at slip.stack-again) $(line_at slip.stack-again)" "large_frame {"
		equal "$(status_of slip.none) $(grep -c 'barepmu start' "$BATS_TEST_TMPDIR/log")" "pass 1"
	done
}

@test "the same on POWER, where they show afterwards and void the checks" {
	exits 3 aborts --target qemu:pseries slip.{store,wipe,call,stack,none}
	equal "$(reason_of slip.wipe)" "a store through a NULL pointer"
	equal "$(reason_of slip.store) $(json '.experiments[0].checks | length')" "a store through a NULL pointer 0"
	contains "$(reason_of slip.call)" "call through a NULL pointer at 0x"
	contains "$(line_at slip.call)" "unset();"
	equal "$(reason_of slip.stack), $(status_of slip.none)" "a stack overrun, pass"
}

@test "a crash in a script's asm is named by the script's line, even with the stack lost" {
	printf 'experiment %s\nexpect time(asm("%s"))\n' fault ud2 hang '2: jmp 2b' null 'xor eax, eax; call rax' \
		lost 'xor eax, eax; mov rsp, -1; jmp rax' >a.pmu
	exits 3 aborts --target qemu:x86 a.pmu
	contains "$(reason_of script.fault)" "a.pmu:2: #UD at 'ud2'"
	contains "$(reason_of script.hang)" "a.pmu:4: hang at 'jmp 2b', byte 0 of the code"
	contains "$(reason_of script.null)" "a.pmu:6: #PF (NULL pointer) at 0"
	contains "$(reason_of script.lost)" "a.pmu:8: #PF (NULL pointer) at 0"
}

@test "the alarm ends a stall in timer interrupts, and other CPUs are tidied after a fault" {
	exits 3 aborts --target sim:intel --set apic=1000000 --cpus 2 aborted.{stall,smp-untidy,smp-reset}
	contains "$(reason_of aborted.stall)" "hang at 0x"
	equal "$(status_of aborted.smp-untidy) $(status_of aborted.smp-reset)" "error pass"
}

@test "what a script changes in the CPU, the APIC and other registers is put back" {
	cat >"$BATS_TEST_TMPDIR/a.pmu" <<-'END'
		experiment msr
		wrmsr(0x175, 0x1234)
		expect rdmsr(0x175) == 0x1234
		experiment priority
		apic_write(0x80, 0xff)
		expect apic_read(0x80) == 0xff
		experiment apic-off
		wrmsr(0x1b, 0)
		expect rdmsr(0x1b) & 0x800 == 0
		experiment x2apic
		expect !faults(run(asm("mov ecx, 0x1b; rdmsr; or eax, 0x400; wrmsr")))
		experiment tables
		expect !faults(run(asm("mov rax, cr0; btr rax, 16; mov cr0, rax; push 0; push 0; lidt [rsp]; add rsp, 16")))
		experiment pop
		expect count("instructions", asm("pop rax")) == 1
		experiment sound
		expect rdmsr(0x175) == 0 && apic_read(0x80) == 0
		expect sample("instructions", 1000, loop(10000)) >= 19
		expect faults(run(asm("mov byte ptr [0x100000], 0")))
	END
	exits 0 barepmu run --target sim:intel --set guard=0,apic-mode=3 "$BATS_TEST_TMPDIR/a.pmu"
	equal "$stderr" ""
}

@test "what cannot be put back boots the machine again, or without a host leaves the rest untested" {
	printf 'experiment a\nwrmsr(0x1b, 0)\nexpect 1 == 1\nexperiment b\nexpect apic_read(0x30) != 0\n' >off.pmu
	# Some QEMUs let the APIC be turned on again, and the others need the reset.
	exits 0 barepmu run --target qemu:x86 off.pmu
	# QEMU takes a write to any MSR, and these are more than the kernel remembers.
	printf 'experiment a\nfor msr in 0x9000 to 0x9100\nwrmsr(msr, 0)\nend\nexpect 1 == 1\nexperiment b\nexpect 1 == 1\n' >many.pmu
	exits 0 barepmu run --target qemu:x86 --log log many.pmu
	contains "$output" "after script.a the machine needs a reset"
	exits 0 barepmu report --format json log
	equal "$(statuses)" "pass pass"
	boot "" -initrd many.pmu >log
	exits 3 barepmu report --format json log
	equal "$(json .complete) $(status_of script.a)" "true pass"
	contains "$(reason_of script.b)" "not run, since the machine needs a reset; boot again with resume=1"
	printf 'experiment a\nexpect faults(run(asm("mov word ptr [r14], 0x0b0f; jmp r14")))\nexperiment b\nexpect 1 == 1\n' >pop.pmu
	exits 0 barepmu run --target sim:amd pop.pmu
	contains "$output" "code ran astray"
}

@test "a slow but healthy machine passes the experiments that live by periods" {
	exits 0 barepmu run --target sim:intel --set rdmsr=10000 --strict cost.handler
	exits 0 barepmu run --target sim:intel --set apic=1000000 --strict register.still
	exits 0 barepmu run --target sim:intel --set apic=100000 --strict count.interrupts watchdog.lockup
	exits 0 barepmu run --target sim:power9 --set rdpmc=1000000 --strict virtual.tasks
}

@test "after kexec, registers are not held to their reset values, and only firmware's counters are left alone" {
	cp -r "$BATS_FILE_TMPDIR"/barepmu* "$BATS_TEST_TMPDIR"
	# The simulator is the loader here, and now gives kexec's name.
	LC_ALL=C sed -i 's/barepmu-sim\x00/kexec 2.0.2\x00/g' "$BATS_TEST_TMPDIR/barepmu-sim-x86.elf"
	exits 0 "$BATS_TEST_TMPDIR/barepmu" run --target sim:intel --fault spr-global-ctrl-zero --strict --all register.boot-state
	contains "$output" "kexec does not reset the PMU"
	exits 0 "$BATS_TEST_TMPDIR/barepmu" run --target sim:amd --fault qemu-amd-pmu-survives-reset --strict --format json \
		--cpus 2 info.pmu register.boot-state count.gates smp.boot-state
	lacks "$output" "firmware-holds\":"
	lacks "$output" "(held)"
	for fault in firmware-holds-{fixed-ctrs,general-ctr}; do
		exits 0 "$BATS_TEST_TMPDIR/barepmu" run --target sim:intel --fault "$fault" --strict --format json \
			info.pmu register.boot-state count.gates
		contains "$output" "(held)"
		contains "$(json '.notes[]')" "since firmware may be using them"
	done
}

@test "a storm costs one experiment, whether its NMIs have a cause or not" {
	for target in sim:intel sim:p6; do
		exits 3 aborts --target "$target" aborted.{storm,causeless-storm,survivor}
		contains "$(reason_of aborted.storm)" "interrupt storm at 0x"
		lacks "$(reason_of aborted.storm)" guard_escape
		contains "$(reason_of aborted.causeless-storm)" "interrupt storm at 0x"
		equal "$(status_of aborted.survivor)" pass
	done
}

@test "a refused register access fails, and the PMU is reset between experiments" {
	exits 1 aborts --target sim:intel aborted.{refused,untidy,reset}
	contains "$(json '.experiments[0].checks[0].observed')" "#GP at 0x"
	contains "$(json '.experiments[0].checks[0].registers')" "The fault was on RDPMC of index 0x3fff"
	contains "$(reason_of aborted.refused)" " is in "
	equal "$(statuses)" "fail pass pass"
}

@test "a crash is named by function and line only from the image that ran" {
	local log=$BATS_TEST_TMPDIR/log other=$BATS_TEST_TMPDIR/other line
	exits 3 aborts --target qemu:x86 --log "$log" aborted.fault
	[[ $(reason_of aborted.fault) =~ ^unexpected\ #UD\ at\ 0x[0-9a-f]+\;.*\(tests/kernel/aborts.c:([0-9]+)\)$ ]]
	line=${BASH_REMATCH[1]}
	contains "$(sed -n "${line}p" "$ROOT/tests/kernel/aborts.c")" __builtin_trap
	# This image has the same build= in its log, and other code at that address.
	mkdir "$other"
	cp "$BUILD"/barepmu "$BUILD"/barepmu-x86_64.elf "$other"
	exits 3 "$other/barepmu" report --format json "$log"
	lacks "$(reason_of aborted.fault)" " is in "
	cp "$BUILD/aborts-x86_64.elf" "$other"
	exits 3 "$other/barepmu" report --format json "$log"
	contains "$(reason_of aborted.fault)" "aborts.c:$line)"
	exits 3 env PATH=/nonexistent "$other/barepmu" report --format json "$log"
	lacks "$(reason_of aborted.fault)" " is in "
}

@test "after a triple fault the run boots again for the rest, and its log tells the same" {
	exits 3 aborts --target sim:intel --log "$BATS_TEST_TMPDIR/log" info.pmu aborted.{triple-fault,survivor}
	equal "$(statuses)" "pass error pass"
	exits 3 barepmu report --format json "$BATS_TEST_TMPDIR/log"
	equal "$(statuses)" "pass error pass"
}

@test "prove accepts the raw log, and fails it when a check failed" {
	local log=$BATS_TEST_TMPDIR/log
	exits 0 barepmu run --target sim:amd --log "$log" 'info.*' count.exact overflow.freeze
	exits 0 prove -e cat "$log"
	contains "$output" "Tests=4"
	equal "$(LC_ALL=C grep -cv $'^[ -~]*\r$' "$log")" 0
	exits 1 barepmu run --target sim:amd --fault dead-counter --log "$log" count.exact
	exits 1 prove -e cat "$log"
	lacks "$output" "Parse errors"
}

@test "of another kernel's options only the names are logged, and the run goes on" {
	run boot 'run=info.self-test colour=SECRET rd.pass="a SECRET" resume=/dev/SECRET ftp://me:SECRET@host'
	contains "$output" 'note "unknown option: colour"'
	contains "$output" 'note "unknown option: word 6 of the command line"'
	contains "$output" 'options="end=reboot run=info.self-test"'
	contains "$output" "result info.self-test 0 pass"
	lacks "$output" SECRET
}

@test "no report of an older log shows another kernel's options, or calls an emulator hardware" {
	{
		records
		echo 'note "unknown option: rd.pass"'
		echo 'machine firmware="The Bochs Project Bochs 2.7" options="rd.pass=a SECRET end=reboot rd.pass=SECRET"'
	} | frame aaaa pass >old.log
	for format in "${FORMATS[@]}"; do
		exits 0 barepmu report --all --format "$format" old.log
		lacks "$output" SECRET
		lacks "$output" hardware
	done
	exits 0 barepmu report --format json old.log
	equal "$(json '.machine | "\(.environment) \(.options)."')" "virtual end=reboot."
	records | sed 's/microcode=/host.target=qemu:x86 &/' | frame aaaa pass >old.log
	exits 0 barepmu report --format json old.log
	equal "$(json .machine.environment)" virtual
}

@test "bad values and idle globs are all refused by name, and nothing runs" {
	run boot "run=info.*,cost.raed timeout=soon samples=0 takeover=2"
	contains "$output" "no experiment matches 'cost.raed'"
	contains "$output" "timeout=soon: expected a number from 0 to 3000"
	contains "$output" "samples=0: expected a number"
	contains "$output" "takeover=2: expected a number"
	contains "$output" "verdict=error"
	lacks "$output" " begin "
}

@test "an opt-in experiment runs only when named in full" {
	run boot "run=overflow.*"
	contains "$output" "begin overflow.skid"
	lacks "$output" overflow.long
	run boot "run=overflow.long"
	contains "$output" "begin overflow.long"
}
