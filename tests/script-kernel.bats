#!/usr/bin/env bats
# What scripts can do in the kernel, and what they cannot do to it.
# shellcheck disable=SC2154

load common

# Boots files as they are, as GRUB would.
plain() {
	exits 0 timeout 120 qemu-system-x86_64 -nodefaults -nic none -display none -no-reboot -serial file:plain.log \
		-kernel "$BUILD/barepmu-x86_64.elf" -append end=reboot -initrd "$1"
	exits "$2" barepmu report --format json plain.log
}

@test "measurements leave out the harness, the interpreter and the handler, in either ring" {
	need_x86_host
	cat >'a b,c.pmu' <<-'END'
		experiment measure
		expect count("instructions", loop(0)) == 0 && count("instructions", asm("")) == 0
		expect count("r00c4", loop(777)) == 777 && count("event=0xc0:u", user(loop(5))) == 10
		expect count("skl::INST_RETIRED:ANY_P:u", user(asm("nop; nop"))) == 2
		expect count("INST_RETIRED:ANY_P:u", asm("nop; nop")) == 0
		expect count("instructions", cpuid_loop(10)) == 240
		expect count("instructions", asm("mov ecx, 10
		    again: dec ecx; jnz again")) == 21
		let wild = asm("xor ebx, ebx; xor ebp, ebp; mov r12, 1; mov r13, 1; mov r14, 1; mov r15, 1; std")
		expect count("instructions", wild) == 7 && time(wild) == 7 && time(user(wild)) == 7
		expect time(loop(1000)) == 2000 && time(user(loop(1000))) == 2000
		expect sample("instructions", 100, loop(5025)) == 100
		expect sample("branches", 1000, user(loop(20500))) == 20
		expect sample("instructions:k", 1000, user(loop(20500))) == 0
		expect faults(run(asm("ud2"))) && faults(count("cycles", user(asm("hlt")))) && !faults(run(asm("cli; sti")))
		expect cpuid(0).ebx == 0x756e6547 && bits(cpuid(0xa, 0).eax, 15, 8) == counters
		expect vendor == "intel" && environment == "simulated" && width == 48 && family == 6
		let start = timestamp()
		run(loop(50000))
		expect abs(timestamp() - start - 105000) < 5000

		experiment nmi
		on pmi
		    let status = rdmsr(0x38e)
		end
		apic_write(0x340, 0x400)
		wrmsr(0x38f, 2)
		wrmsr(0xc2, -5000 & 0xffffffff)
		wrmsr(0x187, 0x5300c0)
		run(loop(9000))
		expect pmis() == 1 && status == 2
	END
	on sim:intel 0 'a b,c.pmu'
	equal "$(json '[.experiments[].checks[] | select(.status == "pass")] | length')" 16
}

@test "assembly, raw events, faults and PMIs work on POWER" {
	cat >power.pmu <<-'END'
		experiment code
		expect count("instructions", asm("nop; li r2, 0; li r13, 0; li r31, 0")) == 4
		expect count("r2:u", user(loop(100))) == 200
		expect faults(run(asm(".long 0"))) && !faults(mfspr(787))
		experiment pmi
		mtspr(798, 0x1e000000)
		mtspr(787, 0x7ffff000)
		mtspr(795, 0x04008000)
		run(loop(100000))
		expect pmis() == 1
		experiment foreign
		expect rdmsr(0x10)
	END
	on sim:power10 0 power.pmu
	equal "$(statuses)" "pass pass skip"
}

@test "a script that goes wrong costs only its own experiment" {
	cat >wrong.pmu <<-'END'
		experiment fault
		rdpmc(0x3fff)
		expect 1
		experiment divide
		expect 1 / (counters - 4)
		experiment endless
		repeat 1 << 62
		    expect 1
		end
		experiment hang
		record "kept", 5
		run(asm("cli; 1: hlt; jmp 1b"))
		experiment stack
		expect time(asm("xor esp, esp; push rax"))
		experiment wreck
		wrmsr(0x186, 0x5300c0)
		wrmsr(0x38d, 0xbbb)
		wrmsr(0x38f, 0x700000001)
		apic_write(0x80, 0xff)
		apic_write(0xf0, 0)
		expect 1
		require 0, "enough"
		experiment after
		expect rdmsr(0x38d) == 0 && sample("instructions", 10000, loop(52500)) == 10
	END
	on sim:intel 3 --append timeout=1 wrong.pmu
	equal "$(statuses)" "error error error error error pass pass"
	equal "$(reason_of script.fault)" "wrong.pmu:2: #GP at rdpmc(0x3fff)"
	equal "$(reason_of script.divide)" "wrong.pmu:5: division by zero"
	equal "$(reason_of script.endless)" "wrong.pmu:7: this loop would pass the limit of 10000000 steps"
	contains "$(reason_of script.hang)" "wrong.pmu:12: hang at"
	equal "$(median_of script.hang kept)" 5
	contains "$output" "wrong.pmu:22: enough"
}

@test "a script that takes the machine down costs only its own experiment" {
	printf '%s\n' 'experiment crash' 'expect time(asm("push 0; push 0; lidt [rsp]; ud2"))' \
		'experiment after' 'expect count("branches", loop(9)) == 9' >crash.pmu
	on sim:intel 3 crash.pmu
	equal "$(statuses)" "error pass"
}

@test "a script's text forges no record and no TAP line" {
	cat >forge.pmu <<-'END'
		experiment forge
		record "x\nok 7 - forged\n# |9| result a 0 pass |0|", 1, "\"\n1..9"
		expect 0, "\nok 8 # SKIP"
		experiment skip
		require 0, "\nnot ok 9\nBail out!"
		expect 1
	END
	on qemu:x86 1 --log forge.log forge.pmu
	equal "$(json .complete)" true
	equal "$(grep -v '^# |' forge.log | tr -d '\r' | cut -d' ' -f1-3 | xargs)" "TAP version 13 not ok 1 ok 2 - 1..2"
	equal "$(json '.experiments[0].metrics[0].median')" 1
}

@test "plain text boots as it is, but not what needs the host" {
	printf 'experiment one\r\nexpect\t0xAB == 171 # d\xc3\xa9j\xc3\xa0' | iconv -f UTF-8 -t UTF-16 >one.pmu
	printf 'experiment two\nrecord "sum", 1 + 2\n' >two.pmu
	plain one.pmu,two.pmu 0
	equal "$(status_of script.one) $(median_of script.two sum)" "pass 3"

	printf 'experiment two\nexpect sun\n' >two.pmu
	plain two.pmu 2
	contains "$(<plain.log)" "2:8: unknown name 'sun'"

	printf 'experiment two\nexpect time(asm("nop"))\n' >two.pmu
	plain two.pmu 2
	contains "$(<plain.log)" "was not assembled for x86_64"
}

@test "an event of another model is refused by the kernel where the host could not tell" {
	need_x86_host
	on sim:amd 2 --log other.log --count amd64_fam17h_zen2::RETIRED_FUSED_INSTRUCTIONS --asm nop
	contains "$(<other.log)" "was not resolved for this PMU"
	lacks "$(<other.log)" "| metric "
	on sim:amd 0 --set version=2 --count amd64_fam17h_zen2::RETIRED_FUSED_INSTRUCTIONS --asm nop
}

@test "the shortcuts count more events than there are counters, and time" {
	need_x86_host
	on sim:intel 0 --set counters=2,rdpmc=37 --append samples=5 --time --asm 'xor ecx, ecx; rdpmc; jmp 1f; 1:' \
		--count 'instructions,branches,event=0xc4,umask=0:k,r00c0,INST_RETIRED:ANY_P:u,cycles,instructions'
	equal "$(json '[.experiments[0].metrics[] | "\(.name) \(.median)"] | join(" ")')" \
		"instructions 3 branches 1 event=0xc4,umask=0:k 1 r00c0 3 INST_RETIRED:ANY_P:u 0 cycles 39"
	equal "$(median_of script.time time)" 39

	on sim:amd 0 --user --count RETIRED_INSTRUCTIONS:u --asm nop
	equal "$(median_of script.count RETIRED_INSTRUCTIONS:u)" 1
	on qemu:x86 4 --count cycles --asm nop
}

@test "scripts run beside built-in experiments" {
	on sim:intel 0 rdpmc-fast-bit.pmu 'info.*'
	equal "$(status_of script.rdpmc-fast-bit)" pass
	contains "$(json '.experiments[0].name')" info.
}

@test "a glob chooses among a file's experiments" {
	on sim:intel 0 lvtpc-mask.pmu rings.pmu 'script.*-intel'
	equal "$(json '.experiments[].name')" script.lvtpc-masks-on-intel
}

@test "thousands of interrupts at one address are no storm while the script gets on" {
	printf '%s\n' 'experiment many' 'wrmsr(0xc0000301, 1)' 'wrmsr(0xc0010000, 0x5300c0)' 'repeat 5100' \
		'wrmsr(0xc0010004, bits(-2, 47, 0))' end 'expect pmis() == 5100' >many.pmu
	on sim:amd 0 many.pmu
}

@test "the deepest expression fits the kernel's stack" {
	printf 'experiment deep\nexpect %s1%s\n' "$(printf 'abs(%.0s' {1..31})" "$(printf ')%.0s' {1..31})" >deep.pmu
	on qemu:x86 0 deep.pmu
	on sim:power10 0 deep.pmu
}
