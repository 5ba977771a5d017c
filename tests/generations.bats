#!/usr/bin/env bats
# The PMUs before the architectural ones, each through its driver, and the 32-bit image on old CPUs.
# shellcheck disable=SC2154,SC2016 # bats sets $output, and jq has variables of its own

load common

# passes TARGET PMU LEAST [OPTION]...: the default run, with no warning and at least so many experiments that ran.
passes() {
	on "$1" 0 --strict --append samples=9 "${@:4}"
	equal "$(json .machine.pmu)" "$2"
	equal "$(json "[.experiments[] | select(.status == \"pass\")] | length >= $3")" true
}

# all_pass EXPERIMENT...
all_pass() {
	local name
	for name; do equal "$name $(status_of "$name")" "$name pass"; done
}

# about SEEN EXPECTED: the few instructions round an access count too.
about() { (($1 - $2 <= 5 && $2 - $1 <= 5)) || equal "$1" "about $2"; }

observed() {
	json --arg name "$1" --arg check "$2" '.experiments[] | select(.name == $name).checks[] | select(.name == $check).observed'
}

COUNTING=(count.exact count.events overflow.wrap shrink.reads cost.read virtual.poll virtual.tasks)
SAMPLING=(overflow.delivery overflow.mask overflow.skid cost.interrupt cost.handler virtual.extend virtual.coincide
	watchdog.lockup)

PENTIUM=(timeout 120 qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot -serial stdio -cpu pentium)

@test "the Pentium MMX passes" {
	passes sim:p5 p5 20
	all_pass "${COUNTING[@]}" count.rings register.rdpmc count.trapped count.control-fields
	equal "$(reason_of overflow.delivery)" "the counters cannot interrupt"
}

@test "the plain Pentium is read without RDPMC" {
	on sim:p5 0 --set version=1 --strict count.exact cost.read 'virtual.*'
	all_pass count.exact cost.read virtual.poll virtual.tasks
	equal "$(median_of cost.read rdpmc)" ""
}

# This once stalled the simulator, which was stepping the guest when the PIT interrupted.
@test "tasks are switched by the PIT, and a bad carry in their turns is caught" {
	exits 1 barepmu run --target sim:p5 --fault carry-skips-ahead --append samples=9 --timeout 120 virtual.tasks
}

@test "the Cyrix passes" {
	passes sim:cyrix cyrix 20
	all_pass "${COUNTING[@]}" count.rings
}

@test "the Cyrix refuses the MMX events that it lacks, and warns of those that differ by counter" {
	cat >mmx.pmu <<-'END'
		experiment mmx
		expect !can_count("r2a") && !can_count("r2c") && !can_count("r2e") && !can_count("r30") && !can_count("r33")
		expect !can_count("r34") && !can_count("r35") && !can_count("r36") && !can_count("r47") && !can_count("r49")
		expect can_count("r29") && can_count("r31") && can_count("r32") && can_count("r40") && can_count("r48")
		expect count("r2b", loop(10)) == 0
	END
	on sim:cyrix 0 mmx.pmu
	equal "$(json .verdict)" warn
	contains "$output" "one event on ctr0 and another on ctr1"
}

@test "the WinChip passes, keeping time without its TSC" {
	passes sim:winchip winchip 15
	all_pass "${COUNTING[@]}"
	equal "$(json .machine.clock)" pit
}

@test "the P6 passes, and needs no unmask" {
	passes sim:p6 p6 40
	all_pass "${COUNTING[@]}" "${SAMPLING[@]}"
	contains "$(observed overflow.mask interrupts-without-unmask)" "3 on"
	contains "$(observed overflow.mask masks-itself)" "no on"
}

@test "the Pentium M passes, and interrupts exactly once without the unmask" {
	passes sim:pentium-m p6-mobile 40
	all_pass "${COUNTING[@]}" "${SAMPLING[@]}"
	contains "$(observed overflow.mask interrupts-without-unmask)" "1 on"
}

@test "Netburst passes, and its watchdog leaves cycles to a profiler" {
	passes sim:netburst netburst 40
	all_pass "${COUNTING[@]}" "${SAMPLING[@]}" watchdog.sharing watchdog.halt count.control-fields overflow.cccr
	equal "$(median_of overflow.skid skid)" 1
	contains "$(json '.notes[]')" "not tested: tagging"
	contains "$(observed overflow.mask masks-itself)" "(18 cases)"
	contains "$(json '.experiments[].facts[] | select(.name == "cycles-block").value')" "contend for FSB_ESCR0"
	(($(median_of cost.handler by-rdpmc-fast) < $(median_of cost.handler by-rdpmc)))
}

counters_found() { json '[.experiments[].facts[] | select(.name == "counters").value | split(" ") | length] | join(" ")'; }

@test "each thread of a Pentium 4 passes with its half of the counters" {
	on sim:netburst 0 --set version=2 --cpus 2 --append cpu=all --strict \
		info.pmu register.rdpmc count.control-fields overflow.cccr
	equal "$(counters_found)" "9 9"
}

@test "each core of a Pentium D has all its counters, though firmware limits CPUID" {
	on sim:netburst 0 --set version=3 --cpus 2 --append cpu=all --strict \
		info.pmu count.rings
	equal "$(counters_found)" "18 18"
}

@test "an interrupt without the CCCR's flag is served, and only warns" {
	on sim:netburst 0 --fault p4-unflagged-overflow overflow.{cccr,delivery,sustained}
	all_pass overflow.delivery overflow.sustained
	equal "$(status_of overflow.cccr)" warn
}

@test "IBS passes where it also counts ops" {
	exits 0 barepmu run --target sim:shanghai --strict 'ibs.*'
}

@test "the K7 passes" {
	passes sim:k7 amd 40
	all_pass "${COUNTING[@]}" "${SAMPLING[@]}"
}

@test "Barcelona passes, IBS included" {
	passes sim:barcelona amd 42
	all_pass "${COUNTING[@]}" "${SAMPLING[@]}" ibs.samples ibs.shared-nmi ibs.controls
}

@test "cost.handler recovers the differences of 2004" {
	on sim:p6 0 --set version=2,apic=50,rdpmc=30,rdmsr=65 cost.handler
	equal "$(json .machine.environment)" simulated
	equal "$(json '.experiments[0].metrics[] | select(.name == "rdpmc-saves").published')" "70 (Pentium II)"
	about "$(median_of cost.handler unmask-adds)" 50
	about "$(median_of cost.handler rdpmc-saves)" 70
	on sim:k7 0 --set rdpmc=10,rdmsr=66 cost.handler
	about "$(median_of cost.handler rdpmc-saves)" 225
	(($(median_of cost.handler slowdown-10000) > 5 * $(median_of cost.handler slowdown-100000)))
}

@test "an APIC that the BIOS switched off is named, and lapic=force switches it on" {
	on sim:pentium-m 4 --set apic-mode=1 overflow.delivery
	contains "$(reason_of overflow.delivery)" "lapic=force"
	exits 0 barepmu run --target sim:pentium-m --set apic-mode=1 --append lapic=force overflow.delivery watchdog.lockup
	on sim:p6 0 --set apic-mode=0 virtual.poll virtual.tasks
	all_pass virtual.poll virtual.tasks
}

@test "the Pentium M's inaccurate events are counted with a warning" {
	for code in d0 59; do
		printf 'experiment flawed\nlet n = count("r00%s", loop(1000))\nexpect n >= 0\n' "$code" >flawed.pmu
		on sim:pentium-m 0 flawed.pmu
		equal "$(json .verdict)" warn
		contains "$output" "is inaccurate on the Pentium M"
	done
	exits 0 barepmu run --target sim:p6 --strict flawed.pmu
}

@test "the 32-bit image runs on a plain Pentium, which has no CMOV or PMU" {
	"${PENTIUM[@]}" -kernel "$BUILD/barepmu-i586.elf" -append end=reboot </dev/null >log
	exits 4 barepmu report --format json log
	equal "$(json '[.complete, .machine.arch, .machine.pmu] | join(" ")')" "true i586 none"
	all_pass info.self-test
}

@test "the 32-bit image holds no instruction that a Pentium lacks" {
	run llvm-objdump -d --no-show-raw-insn "$BUILD/barepmu-i586.elf"
	contains "$output" rdmsr
	# These run theirs only where CPUID offers them.
	output=$(sed -E '/<((nops|mmx|sse|fences)_class|apic_send|ramoops_line|write_back)>:/,/^$/d' <<<"$output")
	equal "$(grep -cE '\s(cmov[a-z]+|[lms]fence|clflush|nop[lw])\b|%x?mm' <<<"$output")" 0
}

@test "the 64-bit image says so on a 32-bit CPU" {
	mkfifo serial
	"${PENTIUM[@]}" -kernel "$BUILD/barepmu-x86_64.elf" </dev/null >serial 2>/dev/null 3>&- &
	local qemu=$! line
	line=$(grep -m1 'Bail out' serial || true)
	kill "$qemu" 2>/dev/null || true
	contains "$line" "this CPU is 32-bit: boot barepmu-i586.elf"
}
