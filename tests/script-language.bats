#!/usr/bin/env bats
# The examples of docs/scripts.md, and what a script can ask of exceptions, other CPUs and the report.
# shellcheck disable=SC2154,SC2016 # the page has backquotes

load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	files_of scripts.md
}

PAGE=(bug.pmu sweep.pmu moves.pmu kvm.pmu)

printed() { json '[.experiments[].facts[] | select(.name | startswith("print-")).value] | join("; ")'; }

@test "the page's examples pass" {
	on sim:intel 0 --cpus 2 --migrate "${PAGE[@]}"
	equal "$(json '.experiments[] | select(.status != "pass") | "\(.name): \(.status)"')" "script.forced-emulation: skip"
	equal "$(json '[.experiments[1].metrics[] | "\(.name): \(.median)"] | join(", ")')" \
		"1 x nop: 1, 10 x nop: 10, 100 x nop: 100, 1 x pause: 1, 10 x pause: 10, 100 x pause: 100"
	contains "$(printed)" "fixed counter 2 left the status 0x400000000"
	on sim:intel 0 moves.pmu bug.pmu
	contains "$(reason_of script.own-counters)" "moves.pmu:5: there is no CPU 1"
	contains "$(reason_of script.migrated)" "moves.pmu:17: migrate() needs barepmu run --migrate"
}

@test "the page's examples fail under their faults" {
	local name fault rows
	rows=$(sed -n '/^| Experiment | Fails with/,/^$/s/^| `\(.*\)` | `\(.*\)` |$/\1 \2/p' "$ROOT/docs/scripts.md")
	equal "$(wc -l <<<"$rows")" 8
	while read -r name fault; do
		on sim:intel 1 --cpus 2 --migrate --fault "$fault" "$(grep -lx "experiment $name" "${PAGE[@]}")" "script.$name" </dev/null
	done <<<"$rows"
}

@test "each architecture names its exceptions, and the registers that code left" {
	cat >which.pmu <<-'END'
		experiment which
		if arch == "ppc64"
		    print exception(run(asm(".long 0"))), exception(run(user(asm("mfmsr r3")))), exception(run(asm("trap")))
		    let asm.r31 = 4
		    run(asm("addi r0, r31, 1; li r31, -1"))
		    print exception(mfspr(PMC1)), asm.r0, asm.r31
		else if arch == "arm64"
		    print exception(run(asm("udf #0"))), exception(run(asm("ldr x0, [x1]"))), exception(run(asm("blr x1")))
		    let asm.x30 = 4
		    run(asm("add x0, x30, 1; mov x30, -1"))
		    print exception(mrs(PMCR_EL0)), asm.x0, asm.w30
		else
		    print exception(run(asm("ud2"))), exception(run(user(asm("hlt")))), exception(run(asm("xor ecx, ecx; div ecx")))
		    print exception(run(asm("mov eax, [0]"))), exception(rdpmc(99)), exception(rdmsr(IA32_PMC0))
		    let asm.ebx = 4
		    run(asm("inc ebx; mov edi, 6"))
		    print asm.ebx, asm.edi
		end
		experiment foreign
		require pmu == "power10"
		print time(late_sc(1))
	END
	on sim:p6 0 which.pmu
	equal "$(statuses): $(printed)" "pass skip: #UD #GP #DE; #PF #GP none; 0x5 0x6"
	on sim:power10 0 which.pmu script.which
	equal "$(printed)" "illegal instruction privileged instruction trap; none 0x5 0xffffffffffffffff"
	on qemu:arm64 0 which.pmu script.which
	equal "$(printed)" "undefined instruction data abort instruction abort; none 0x5 0xffffffff (4294967295)"
}

@test "another CPU has its own PMU and interrupts, and what goes wrong there costs one experiment" {
	cat >away.pmu <<-'END'
		experiment interrupts
		on pmi
		    let where = cpu + 10
		end
		apic_write(0x340, 0x400)
		on cpu 1
		    print cpu, cpus, fixed_counters, count("instructions", loop(5)), sample("instructions", 1000, loop(5250))
		    wrmsr(IA32_PMC0, -1000 & 0xffffffff)
		    wrmsr(IA32_PERFEVTSEL0, 0x5300c0)
		    gated(IA32_PERF_GLOBAL_CTRL, 1, 1, loop(50_000))
		    wrmsr(0xc0000102, 0x1000)
		    apic_write(0x80, 0xff)
		end
		print cpu, fixed_counters, rdmsr(0xc0000102)
		expect (where == 11) & (pmis() == 1)
		experiment hang
		on cpu 1
		    run(asm("cli; 1: hlt; jmp 1b"))
		end
		expect 1
		experiment fault
		on cpu 1
		    expect rdpmc(99)
		end
		experiment after
		on cpu 1
		    expect rdmsr(IA32_PERFEVTSEL0) == 0 && rdmsr(0xc0000102) == 0
		    run(user(asm("pcmpeqd xmm0, xmm0; movd eax, xmm0")))
		end
		expect asm.rax == 0xffffffff
	END
	on sim:hybrid 3 --cpus 2 --append 'timeout=1 cpu=0' away.pmu
	equal "$(statuses)" "pass error error pass"
	equal "$(printed)" "1 2 6 10 10; 0 4 0x0"
	equal "$(reason_of script.hang)" "away.pmu:18: hang at 'jmp 1b', byte 2 of the code on CPU 1"
	equal "$(reason_of script.fault)" "away.pmu:23: #GP at rdpmc(0x63)"
	on sim:intel 0 --cpus 2 --append cpu=1 moves.pmu script.own-counters
	on sim:intel 1 --cpus 2 --fault smp-interrupt-misrouted away.pmu script.interrupts
	# Each of sample()'s six runs sends its one interrupt astray too, to a CPU that is not sampling.
	equal "$(json '.experiments[0].checks[] | select(.status == "fail").observed')" "10 == 11, 7 == 1"
}

@test "a hang on another Arm CPU is found there" {
	printf '%s\n' 'experiment hang' 'on cpu 1' 'print cpu, time(asm("1: b 1b"))' end >hang.pmu
	on qemu:arm64 3 --cpus 2 --append timeout=1 hang.pmu
	[[ $(reason_of script.hang) == "hang.pmu:3: hang at "*" on CPU 1" ]]
}

@test "a warning fails only a strict run, and printed text stays text in every format" {
	printf '%s\n' 'experiment text' $'let t = "=<b>&\e[2J\\nnot ok 9 |0|"' 'print t, "{t}"' 'record "{t}", 1, "{t}"' \
		'warn unless 0, "{t}"' 'experiment skipped' 'print 1' 'require 0' >text.pmu
	on qemu:x86 0 --log text.log text.pmu
	equal "$(statuses)" "warn skip"
	equal "$(json .complete)" true
	exits 1 barepmu report --strict text.log
	for format in text tap junit csv html script; do
		exits 0 barepmu report --all --format $format text.log
		lacks "$output" $'\e'
		lacks "$output" $'\nnot ok 9'
		[[ $format != @(junit|html) ]] || lacks "$output" "=<b>"
		[[ $format != csv ]] || lacks "$output" ",=<b>"
	done
}

@test "a mistake in one variant of some code is placed, and its values are named" {
	printf '%s\n' 'experiment e' 'for r in "ecx", "ezx"' 'print time(asm("mov eax, {IA32_PMC0}; inc {r}; frob{r}"))' end >bad.pmu
	exits 2 barepmu check --target sim:intel bad.pmu
	[[ $stderr == "bad.pmu:3:"*": error: cannot assemble for x86_64: "*", with r = ezx"$'\n'* ]]
	sed -i 's/"ezx"/"edx"/' bad.pmu
	exits 2 barepmu check --target sim:intel bad.pmu
	contains "$stderr" "bad.pmu:3:48: error: cannot assemble for x86_64: invalid instruction mnemonic 'frobedx'"
}

@test "a medium with several kernels takes the code that a script has for yet another" {
	need_x86_host
	printf '%s\n' 'experiment e' 'if arch == "x86_64"' 'print time(asm("nop"))' else \
		'print time(asm("mfspr 3, 771")), time(late_sc(1)), count("PM_RUN_CYC", loop(1))' end >else.pmu
	exits 0 barepmu image efi -o stick else.pmu
	sed -i s/mfspr/frob/ else.pmu
	exits 2 barepmu image efi -o other else.pmu
	contains "$stderr" "else.pmu:5:17: error: cannot assemble for arm64"
}
