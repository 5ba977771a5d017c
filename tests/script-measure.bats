#!/usr/bin/env bats
# A script's figures are right, or it says why there are none.
# shellcheck disable=SC2154

load common

@test "a count goes past the counter's wraps, or is an error" {
	local loop='1: xor ecx, ecx; rdpmc; dec ebx; jnz 1b'
	cat >wrap.pmu <<-END
		experiment past
		record "half", count("cycles", asm("mov ebx, 2500; $loop"))
		record "whole", count("cycles", asm("mov ebx, 4400; $loop"))
		record "few", count("branches", asm("mov ebx, 100; $loop"))
		experiment blind
		record "any", count("cycles", asm("cli; mov ebx, 100; $loop; sti"))
	END
	on sim:intel 3 --set width=32,rdpmc=1000000 wrap.pmu
	equal "$(json '[.experiments[].metrics[].median] | join(" ")')" "2500007501 4400013201 100"
	contains "$(reason_of script.blind)" "wrap.pmu:6: pmc0 may have wrapped its 32 bits"
}

@test "a count goes past the wraps of POWER's counters" {
	on sim:power9 0 --set rdpmc=1000000 --count cycles,instructions --asm 'li r4, 1100; mtctr r4; 1: mfspr r3, 771; bdnz 1b'
	equal "$(($(median_of script.count cycles) / 1000000)) $(median_of script.count instructions)" "4400 2202"
}

@test "a count of an exact event is marked so, unless a disturbance may be in it" {
	cat >exact.pmu <<-'END'
		experiment exact
		record "code", count("instructions", asm("nop"))
		record "raw", count("r00c2", asm("nop"))
		record "known", count("conditional-branches", loop(400000))
		record "long", count("instructions", asm("mov ecx, 400000; 1: dec ecx; jnz 1b"))
		record "slow", count("instructions", asm("mov ebx, 5000; 1: xor eax, eax; mov esi, ebx; cpuid; lea ebx, [esi - 1]; test ebx, ebx; jnz 1b"))
		record "cycles", count("cycles", asm("nop"))
	END
	on sim:amd 0 --log exact.log exact.pmu --count branches --asm nop
	equal "$(grep ' exact=1 ' exact.log | cut -d' ' -f6 | xargs)" "code raw known long branches"
}

@test "a time is a cost, also against a log that gave it the unit count" {
	echo $'experiment price\nrecord "rdmsr", time(asm("mov ecx, 0xc1; rdmsr"))' >price.pmu
	sed '2s/$/, "count"/' price.pmu >old.pmu
	on sim:intel 0 --append samples=5 --log old.log old.pmu
	on sim:intel 0 --append samples=5 --baseline old.log price.pmu
	equal "$(json '.experiments[0].metrics[0].unit')" ticks
	on sim:intel 1 --append samples=5 --set rdmsr=8600 --baseline old.log price.pmu
}

@test "an event goes on the counter that counts it" {
	# This fault's processor is a Skylake, which counts PREC_DIST on counter 1 alone.
	on sim:intel 0 --fault hidden-counter-bits --count r01c0 --asm 'mov ecx, 0x187; rdmsr; cmp ax, 0x1c0; je 1f; ud2; 1:'
	cat >fixed.pmu <<-'END'
		experiment fixed
		let on_fixed_2 = asm("mov ecx, 0x38d; rdmsr; cmp eax, 0x300; je 1f; ud2; 1:")
		expect count("ref-cycles", on_fixed_2) > 0 && count("r0300", on_fixed_2) > 0
		expect count("r0400", loop(100)) == 800 && count("slots", loop(100)) == 800
		expect count("r0700", loop(100)) == 200 && count("topdown-retiring", loop(100)) == 200
		expect !can_count("r8000") && !can_count("r0")
	END
	on sim:intel 0 --set fixed=7 fixed.pmu
}

@test "on Netburst perf's codes are refused, and a count of tagged micro-ops warns" {
	on sim:netburst 2 --count r0800040f00035000 --asm nop
	contains "$stderr" "escr=0x800040f,cccr=0x35000"
	on sim:netburst 0 --count escr=0x4000600,cccr=0x39000,escr=0x10000200,cccr=0x3b000 --asm nop
	equal "$(json '.experiments[0] | "\(.metrics[0].median) \(.checks[].name) \(.status)"')" "1 event-caveat warn"
}

@test "a counter that stands still gives no count and no price" {
	cat >still.pmu <<-'END'
		experiment read
		record "read", time(asm("mov ecx, 3; rdpmc"))
		experiment write
		record "write", time(asm("mov ecx, 0xc4; xor eax, eax; xor edx, edx; wrmsr")), "ticks"
		experiment other
		record "read", time(asm("xor ecx, ecx; rdpmc"))
		record "none", count("branches", asm("nop"))
	END
	on sim:intel 1 --append samples=5 --fault dead-counter still.pmu
	equal "$(json '[.experiments[] | "\(.status) \(.metrics | length)"] | join(", ")')" "fail 0, fail 0, pass 2"
	on sim:intel 1 --fault dead-fixed-counter --count r0100 --asm nop
	equal "$(json '.experiments[0] | "\(.checks[].observed), \(.metrics | length)"')" "it stands still on fixed0, 0"
}

@test "a best of several runs says what the others gave" {
	cat >best.pmu <<-'END'
		experiment lossy
		expect sample("instructions", 10000, loop(102500)) == 20
		expect sample("instructions", 10000, loop(102500)) == 20
		experiment varied
		record "n", count("instructions", asm("mov ecx, 0xc2; rdmsr; inc eax; wrmsr; test al, 1; jz 1f; nop; 1:"))
		experiment steady
		record "n", count("instructions", asm("nop"))
	END
	on sim:intel 0 --fault sometimes-lost-interrupt best.pmu
	equal "$(statuses)" "warn pass pass"
	contains "$(json '.experiments[0].checks[] | select(.name == "interrupts-lost").observed')" "in 1 of 3 runs"
	equal "$(json '.experiments[1].facts[].value')" "count of instructions: 6 to 7 in 7 runs"
	equal "$(json '.experiments[2].facts | length')" 0
}

@test "a skid longer than the period is no lost interrupt" {
	echo $'experiment e\nfor period in 100, 1000\nrecord "n", sample("instructions", period, loop(30000))\nend' >skid.pmu
	on sim:intel 0 --strict --set noise=25 skid.pmu
	on sim:amd 0 --strict --set noise=3 skid.pmu
}

@test "a script that was cut short is no plain pass" {
	cat >short.pmu <<-'END'
		experiment event
		expect counters > 0
		expect count("ref-cycles", loop(100)) == 123456
		experiment late
		expect 1
		require 0, "enough"
		experiment foreign
		expect 1
		expect mfspr(787)
		experiment whole
		expect 1
	END
	exits 0 barepmu run --target sim:p5 --log short.log short.pmu
	[[ ${lines[0]} == "PASS IN PART: 4 experiments passed (3 cut short)"* ]]
	equal "$(grep -c '^ok .* # SKIP cut short: short.pmu:' short.log)" 3
	exits 0 barepmu report --format tap short.log
	contains "$output" $'ok 2 - script.late # SKIP cut short: short.pmu:6: enough\n'
	equal "${lines[-1]}" "ok 4 - script.whole"
	exits 0 barepmu report --format junit short.log
	contains "$output" 'skipped="3"'
	exits 0 barepmu run --target sim:p5 --baseline short.log short.pmu
	contains "${lines[0]}" "PASS IN PART"
}

@test "long text in any alphabet damages no record, and a condition stays whole" {
	local text condition
	text=$(printf 'я%.0s' {1..59})
	condition="$(printf '1000 + %.0s' {1..50})1 == 0"
	cat >"$text.pmu" <<-END
		experiment $(printf 'e%.0s' {1..48})
		for i in 1 to 20
		    record "${text}a", -(1 << 63) + i * (1 << 58), "${text}я"
		    record "${text}b", i, "${text}я"
		    expect "$text$text$text" == "$text$text$text$text", "$text$text$text"
		    expect $condition, "$text$text$text"
		end
		require 0, "$text$text$text"
	END
	on qemu:x86 1 --log long.log "$text.pmu"
	equal "$(json '"\(.complete) \([.experiments[0].metrics[].name] | unique | length)"')" "true 2"
	equal "$(json '.experiments[0].checks[1].expected')" "$condition"
	equal "$(grep -c '| check .* missed=20/20 ' long.log)" 2
}

@test "no format names a script's folder, and no message a line of --asm" {
	mkdir secret-topic
	echo $'experiment e\nexpect 0' >secret-topic/x.pmu
	on sim:intel 3 --log "$PWD/secret-topic/x.log" "$PWD/secret-topic/x.pmu" --time --asm ud2
	[[ $(reason_of script.time) == "#UD at 'ud2', byte 0 of the code" ]]
	lacks "$(<secret-topic/x.log)" secret-topic
	for format in text json tap junit csv html; do
		exits 3 barepmu report --format $format "$PWD/secret-topic/x.log"
		lacks "$output" secret-topic
	done
}

@test "a script's first halt() counts no more than its second" {
	cat >halts.pmu <<-'EOF'
		experiment halts
		wrmsr(0x186, 0x4300c0)
		wrmsr(0x38f, 1)
		for turn in 1, 2
			let before = rdpmc(0)
			halt(10)
			expect rdpmc(0) - before < 10000
		end
	EOF
	on sim:intel 0 halts.pmu
}

@test "sample() is exact at the smallest periods, and takes a user's steady loop for no storm" {
	cat >small.pmu <<-'EOF'
		experiment small
		for period in 2, 3, 5, 7
			expect sample("instructions", period, asm(".rept 210; cpuid; .endr")) == 210 / period
			expect sample("instructions", period, user(loop(105))) == 210 / period
			expect sample("instructions:u", period, user(loop(105))) == 210 / period
			expect sample("branches", period, loop(210)) == 210 / period
		end
		expect sample("instructions", 10, asm("mov ecx, 11000; 1: dec ecx; jnz 1b")) == 2200
	EOF
	for target in sim:amd sim:intel sim:p6; do
		exits 0 barepmu run --strict --target $target small.pmu
	done
}
