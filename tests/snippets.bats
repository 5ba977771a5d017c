#!/usr/bin/env bats
# Snippets: what --asm and asm() start with, unrolling, sweeps, event files and their reports.
# shellcheck disable=SC2154 # bats sets stderr

load common

per_copy() { json '[.experiments[].metrics[].per_copy + 0] | map(tostring) | join(" ")'; }

refused() {
	exits 2 barepmu run --target sim:intel "${@:2}"
	contains "$stderr" "$1"
}

EVERY_FOURTH=(--init 'xor ebx, ebx' --unroll 400 --asm 'inc rbx; test bl, 3; jnz 1f; nop; 1:')

@test "a simulated processor that has AVX2 has BMI1, BMI2 and ABM, as programs assume" {
	exits 0 barepmu run --target sim:amd --count instructions --init 'mov eax, 7; xor ecx, ecx; cpuid; not ebx' \
		--asm 'test ebx, 0x128; jz 1f; ud2; 1: mov ecx, 1; lzcnt eax, ecx; cmp eax, 31; je 2f; ud2; 2:'
}

@test "one copy counts a fraction, exactly under noise too, and a baseline judges the fraction" {
	on sim:intel 0 --log quiet.log --count instructions,branches --time "${EVERY_FOURTH[@]}"
	equal "$(per_copy) $(median_of script.count instructions)" "3.25 1 3.25 3"
	on sim:intel 0 --set noise=2 --count instructions --user "${EVERY_FOURTH[@]}"
	equal "$(per_copy)" 3.25
	# Runs of N and 2N copies alternate, and every third of each is longer.
	on sim:intel 0 --count instructions --unroll 8 --append samples=30 --all --asm 'test edx, edx; jnz 1f; nop; 1:' \
		--init 'inc dword ptr [r14]; mov eax, [r14]; mov ecx, 3; div ecx'
	equal "$(json -c '.experiments[0].metrics[0] | [.per_copy + 0, .per_copy_max + 0, (.runs | group_by(.) | map(length))]')" "[2,4,[20,10]]"
	on sim:intel 0 --set noise=3 --count cycles --asm 'imul rax, rax; add rax, rbx; add rax, rbx'
	# This seed's core retires four instructions a cycle, and its window jitters.
	equal "$(json '.experiments[0].metrics[0].per_copy | . > 0.7 and . < 0.8')" true
	on sim:intel 1 --baseline quiet.log --count instructions,branches --time "${EVERY_FOURTH[@]/bl, 3/bl, 7}"
	contains "$output" '"after": "3.125 [3.125, 3.125]"'
	for format in tap junit; do
		exits 0 barepmu report --format $format quiet.log
		contains "$output" "instructions: 3.25 events per copy"
		lacks "$output" "not tested"
	done
}

@test "a trend follows the fraction" {
	on sim:intel 0 --log 1.log --time --init 'xor ebx, ebx' --unroll 8 --asm 'inc rbx; test bl, 7; jnz 1f; nop; 1:'
	on sim:intel 0 --log 2.log --time --init 'xor ebx, ebx' --unroll 8 --asm 'inc rbx; test bl, 3; jnz 1f; nop; 1:'
	exits 1 barepmu trend --threshold 2 1.log 1.log 2.log 2.log
	contains "$output" "3125 -> 3250"
}

@test "code starts with known registers, scratch memory and vectors, in both rings and on each CPU" {
	cat >state.pmu <<-'END'
		let known = asm("jc 1f; jz 1f; or rax, rbx; or rax, rcx; or rax, rdx; or rax, r8; or rax, r9; or rax, r10
		    or rax, r11; or rax, r12; or rax, r13; or rax, r15; jnz 1f; vptest ymm3, ymm3; jz 2f; 1: ud2; 2:")
		experiment scribble
		for r in "r14", "rdi", "rsi", "rbp", "rsp"
		    run(user(asm("not rax; mov [{r} - 0x80000], rax; mov [{r} + 0x7fff8], rax; mov [{r}], rax; vcmpeqps ymm3, ymm3, ymm3")))
		    expect faults(run(asm("mov [{r} + 0x80000], al"))) && faults(run(asm("mov [{r} - 0x80001], al")))
		end
		run(asm("mov dword ptr [r14], 1; mov dword ptr [rdi], 2; mov dword ptr [rsi], 3; mov dword ptr [rbp], 4"))
		run(asm("cmp dword ptr [r14], 1; jne 1f; cmp dword ptr [rdi], 2; jne 1f; cmp dword ptr [rsi], 3; je 2f; 1: ud2; 2:"))
		expect time(asm("push rax")) == 1 && count("instructions", user(asm("pop rax; pop rax"))) == 2
		run(asm("xor ecx, ecx; mov eax, 3; xsetbv"))
		experiment after
		run(asm("mov rax, [r14]; or rax, [rbp + 0x7fff8]; or rax, [rsi - 0x80000]; jz 1f; ud2; 1:"))
		expect count("instructions", known) == 15 && count("instructions", user(known)) == 15 && !faults(run(known))
		expect bits(cpuid(1).ecx, 28, 26) == 7
	END
	on sim:amd 0 --cpus 2 --append cpu=all state.pmu --count instructions --user \
		--init 'mov r15, r14; mov [r15], r15; vpcmpeqd ymm5, ymm5, ymm5; stc' --unroll 5 \
		--asm 'jnc 1f; mov r15, [r15]; vptest ymm5, ymm5; jz 1f; vextractf128 xmm1, ymm5, 1; vptest xmm1, xmm1; jnz 2f; 1: ud2; 2:'
	equal "$(per_copy) $(statuses)" "7 7 pass pass pass pass pass pass"
}

@test "the 32-bit kernel has the same, with whatever vectors its processor has" {
	on sim:pentium-m 0 --count instructions --init 'mov [esi], esi; mov eax, esi' \
		--asm 'mov eax, [eax]; mov [edi], eax; mov [ebp], eax; paddd xmm0, xmm1; push eax'
	equal "$(per_copy)" 5
	on sim:p5 3 --count instructions --asm 'fld1; fstp st(0); paddd xmm0, xmm1'
	equal "$(reason_of script.count)" "#UD at 'paddd xmm0, xmm1', byte 4 of the code"
}

@test "POWER has scratch memory, VMX and VSX, in both states" {
	local code='vaddubm v0, v1, v2; xvadddp vs0, vs1, vs2; fadd f1, f2, f3; stdu r3, -8(r1); std r3, 0(r14); ld r3, 0(r17); twnei r3, 5; b 1f; 1:'
	for user in "" --user; do
		on sim:power9 0 $user --count instructions,branches --init 'li r3, 5; std r3, 0(r17)' --asm "$code"
		equal "$(per_copy)" "8 1"
	done
	on sim:power9 3 --count instructions --asm 'addi r31, r31, 1; tweqi r31, 3'
	equal "$(reason_of script.count)" "trap at 'tweqi r31, 3', byte 4 of the code, in copy 3"
}

@test "Arm has scratch memory and vectors, at both levels" {
	for user in "" --user; do
		on qemu:arm64 0 $user --count instructions --init 'mov x30, #5; str x30, [x22]; cmp x30, #5' \
			--asm 'b.ne 1f; add v0.4s, v1.4s, v2.4s; str x30, [sp, #-16]!; ldr x3, [x22]; cmp x3, x30; b.eq 2f; 1: udf #0; 2:'
		equal "$(per_copy)" 6
	done
}

@test "the manual's script gives what it says" {
	files_of scripts.md
	on sim:intel 0 snippets.pmu
	equal "$(statuses)" "pass pass pass pass"
	equal "$(json '[.experiments[2].metrics[].median] | join(" ")')" "1 1 2 2"
	equal "$(json -c '[.experiments[3].metrics[] | [.parameters.n, .per_copy + 0]]')" "[[1,1],[2,2],[4,4],[8,8]]"
}

@test "a fault names its statement, in a .rept or the init, and its rerun line has every option" {
	printf 'experiment %s\nexpect time(asm("%s"))\n' short 'again: .rept 2; nop; .endr; .rept 3; nop; div rbx; .endr' \
		long "mov al, ';'; .rept 1000; nop; ud2; .endr; nop" >faults.pmu
	on sim:intel 3 faults.pmu --time --init 'nop; mov ecx, {m}; rdmsr' --unroll 7 --param m=0x10,0x9999 --param n=1 --asm '.nops {n}'
	contains "$(reason_of script.short)" "#DE at 'div rbx', byte 3 of the code"
	contains "$(reason_of script.long)" "#UD at '.rept 1000; nop; ud2; .endr', byte 3 of the code"
	equal "$(reason_of script.time)" "#GP at 'rdmsr', byte 6 of the init, in rdmsr(0x9999), with m=0x9999,n=1"
	contains "$(json '.experiments[2].rerun')" "--unroll 7 --param m=0x10,0x9999 --param n=1 --asm '.nops {n}'"
	equal "$(per_copy) $(json '.notes | length')" "1 0"
}

@test "a hang and a return are named, and a register that an init or a script points to is put back" {
	cat >ends.pmu <<-'END'
		experiment returns
		print time(asm("nop; ret"))
		experiment given
		let asm.ecx = 0xc0000102
		let asm.rax = counters * 2
		run(asm("wrmsr"))
		expect rdmsr(0xc0000102) == counters * 2
		expect count("instructions", user(asm("1: dec eax; jnz 1b"))) == counters * 4
		experiment by-init
		expect rdmsr(0xc0000102) == 0
		count_copies("instructions", "", 1, asm("mov ecx, 0xc0000102; mov eax, 5"), asm("wrmsr"))
		expect rdmsr(0xc0000102) == 5
		experiment after
		run(asm("nop"))
		expect rdmsr(0xc0000102) == 0 && asm.rax == 0
	END
	on sim:intel 3 ends.pmu --append timeout=1 --time --param op=nop,hlt --asm 'cli; {op}; sti # {cpu} {model}'
	contains "$(reason_of script.returns)" "at 0x0, where a return leads: the code must run off its last instruction"
	equal "$(statuses)" "error pass pass pass error"
	equal "$(reason_of script.time)" "hang at 'sti # {cpu} {model}', byte 2 of the code, with op=hlt"
}

@test "a grid is one boot and one run of the assembler for each pass, and gives tidy CSV and a plot" {
	program clang <<<"echo >>'$PWD/tries'; exec '$(command -v clang)' \"\$@\""
	PATH=$PWD/bin:$PATH on sim:intel 0 --log grid.log --count instructions,branches --param n=1,2,0x10 --param 'op=nop,jmp 1f; 1:' \
		--asm 'jmp over; over: .rept {n}; {op}; .endr # {k1}'
	equal "$(per_copy)" "2 2 3 3 17 17 1 2 1 3 1 17"
	equal "$(json -c '.experiments[0].metrics[5].parameters')" '{"n":16,"op":"jmp 1f; 1:"}'
	equal "$(grep -c 'barepmu start' grid.log) $(wc -l <tries)" "1 2"
	exits 0 barepmu report --format csv grid.log
	equal "${#lines[@]}" 13
	contains "${lines[0]}" ",name,n,op,per_copy,"
	contains "${lines[10]}" 'simulated,metric,script.count,0,branches,2,"jmp 1f; 1:",3,3,3,events,'
	exits 0 barepmu report --format csv --all grid.log
	equal "${#lines[@]}" $((1 + 12 * 11))
	exits 0 barepmu report --format html grid.log
	equal "$(grep -c '<svg' <<<"$output") $(grep -c '<polyline' <<<"$output") $(grep -c '<circle' <<<"$output")" "2 4 12"
	contains "$output" ">0x10</text>"
	exits 0 barepmu report grid.log
	lacks "$output" "trusted"
}

@test "events come from a file, as nanoBench spells them too, and each refused one is named" {
	printf '# comment\r\n\r\nC4.00\tJUMPS\r\nc0.00.CTR=1.TakenAlone  RETIRED\r\nC0.00.AnyT BOTH\r\ninstructions:u # none\r\nC0.00.CTR=7 FAR\r\nC0.00.CMSK=2 RETIRED' |
		iconv -t UTF-16 >events.txt
	on sim:intel 0 --count @events.txt --asm 'jmp 1f; 1: nop'
	equal "$(json '[.experiments[0].metrics[] | "\(.name) \(.median)"] | join(", ")')" \
		"JUMPS 1, RETIRED 2, instructions:u 0, C0.00.CMSK=2 0"
	contains "$(json '.notes[0]')" "C0.00.AnyT BOTH: it sets bit 21 of the selector"
	contains "$(json '.notes[1]')" "FAR: counter 7, which it asks for, cannot take it"
	for n in {0..299}; do printf 'C0.00.CMSK=%d.CTR=%d\n' $((n / 2)) $((n % 2)); done >events.txt
	echo '00.01.CTR=32 FIXED' >>events.txt
	on sim:intel 0 --append samples=1 --unroll 1 --count events.txt --asm nop
	equal "$(json '.experiments[0].metrics | "\(length) \(.[300].name) \(.[300].median)"')" "301 FIXED 1"
	printf 'C4.00 A\nC4.01.EDGE B\n' >events.txt
	refused "events.txt:2: C4.01.EDGE B: unknown part 'EDGE'" --count events.txt --asm nop
	exits 2 barepmu run --target sim:amd --count B7.01.MSR_RSP0=0x10001 --asm nop
	contains "$stderr" "MSR_RSP0= is for Intel's PMUs"
	refused "event=0x1cf is too large" --count 1CF.01 --asm nop
}

@test "mistakes in a sweep, and code past the limit, are refused before anything boots" {
	refused "--param n changes nothing" --time --param n=1 --asm nop
	refused "has the value 1 twice" --time --param n=1,1 --asm '.nops {n}'
	refused "has an empty value" --time --param n=1,,2 --asm '.nops {n}'
	refused "limit of 2000 points" --time --param "a=$(seq -s, 50)" --param "b=$(seq -s, 50)" --asm '.byte {a}, {b}'
	refused "invalid instruction mnemonic 'frob'" --time --param op=nop,frob --asm '{op}'
	refused "label" --time --param n=1,2 --asm '1: .nops {n}; jmp 1f'
	refused "--init needs --asm" --init nop
	refused "--unroll 349525 is the most" --time --unroll 349526 --asm 'add rax, rbx'
	for code in '.rept 400000; add rax, rbx; .endr' '.rept 1 << 10; .rept 2000; nop; .endr; .endr' '.space 100000000' '.fill 1 << 40, 8, 1' '.dcb.w 600000, 1'; do
		refused "limit of 1 MiB" --time --asm "$code"
	done
}

@test "a whole mebibyte runs, and boot media take a sweep" {
	on sim:intel 0 --append samples=1 --count instructions --unroll 1 --asm 'jmp 1f; .fill 524285, 2, 0x0b0f; 1: nop'
	equal "$(per_copy)" 2
	need_x86_host
	exits 0 barepmu image efi -o stick --time --init 'mov ecx, {n}' --unroll 1 --param n=3,5 --asm 'mov edx, ecx; 1: dec edx; jnz 1b'
	exits 0 timeout 60 barepmu sim --initrd stick/EFI/BOOT/scripts.pmu --append end=reboot "$BUILD/barepmu-x86_64.elf" </dev/null
	exits 0 barepmu report --format json - <<<"$output"
	equal "$(per_copy)" "7 11"
}
