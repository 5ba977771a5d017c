#!/usr/bin/env bats
# Mistakes that the host finds in a script before anything boots.
# shellcheck disable=SC2154

load common

# refuses LINES MESSAGE [OPTION...]: the lines follow "experiment e".
refuses() {
	printf 'experiment e\n%s\n' "$1" >bad.pmu
	exits 2 barepmu check "${@:3}" bad.pmu
	contains "$stderr" "$2"
}

@test "the shipped scripts are sound" {
	exits 0 barepmu check "$ROOT"/scripts/*.pmu
	contains "$output" "lvtpc-mask.pmu: ok: script.lvtpc-masks-on-intel script.lvtpc-stays-open-on-amd"
}

@test "a mistake has its place, its line, a caret and a suggestion" {
	refuses $'\trecord "é", rdmrs(1)' error
	equal "$stderr" $'bad.pmu:2:14: error: unknown function \'rdmrs\'; did you mean \'rdmsr\'?
\trecord "é", rdmrs(1)
\t            ^'
}

@test "run stops at a mistake without starting QEMU" {
	program qemu-system-x86_64 <<<"touch '$PWD/started'"
	printf 'experiment e\nexpect count(\xe2\x80\x9ccycles\xe2\x80\x9d, loop(1))\n' >curly.pmu
	exits 2 barepmu run --target sim:intel curly.pmu
	contains "$stderr" "curly.pmu:2:14: error: a curly quote"
	exits 2 barepmu run --target sim:intel rings.pmu rings.pmu
	contains "$stderr" "an earlier script has an experiment of this name"
	[[ ! -e started ]]
}

@test "every file is checked, and one that cannot be read is named" {
	head -c 2000000 /dev/zero >large.pmu
	mkdir folder.pmu
	exits 2 barepmu check absent.pmu large.pmu folder.pmu rings.pmu
	for name in absent large folder; do
		contains "$stderr" "$name.pmu"
	done
	contains "$output" "rings.pmu: ok"
	exits 2 barepmu check
}

@test "a script cannot write to the terminal" {
	refuses $'expect x # \e]0;title\a' "?]0;title?"
	lacks "$stderr" $'\e'
}

@test "a mistake in assembly is placed in the script" {
	refuses $'run(asm("nop\\nnop\n  nop; frob eax"))\nexpect 1' "bad.pmu:3:8: error: cannot assemble for x86_64: invalid instruction"
	refuses 'expect time(asm("xorl %eax, %eax"))' "asm() takes Intel syntax"
	refuses 'expect time(asm("jmp nowhere"))' "undefined name or an absolute address" --target sim:intel
	refuses 'expect time(asm(".space 1048577"))' "longer than the limit of 1 MiB" --target sim:intel
	refuses 'expect time(asm(".incbin \"bad.pmu\""))' "may not use .incbin"
	refuses 'expect time(asm("nop; .end"))' "may not end the assembly" --target sim:intel
	refuses 'expect time(asm("xor r8, r8"))' "cannot assemble for i586" --target sim:p6
}

@test "what a script rules out on a target is not assembled or resolved for it" {
	need_x86_host
	cat >both.pmu <<-'END'
		experiment both
		if arch == "ppc64"
		    record "read", time(asm("mfspr r3, 787"))
		else if pmu == "amd"
		    record "read", count("RETIRED_INSTRUCTIONS", asm("xor ecx, ecx; rdpmc"))
		else
		    require arch == "x86_64" && model == 94
		    record "read", count("skl::BR_INST_RETIRED:COND", asm("xor r8, r8"))
		end
	END
	exits 0 barepmu check both.pmu
	for target in sim:intel sim:amd sim:p6; do
		exits 0 barepmu check --target "$target" both.pmu
	done
}

@test "an event that the target lacks is refused" {
	need_x86_host
	refuses 'expect count("skl::INST_RETIRED:ANY_P", loop(1))' "bad.pmu:2:15: error: 'skl::INST_RETIRED:ANY_P' is an event of another PMU" --target sim:amd
	refuses 'expect count("INST_RETIRD", loop(1))' "did you mean 'INST_RETIRED'?"
	refuses 'expect count("event=0x1c0", loop(1))' "too large" --target sim:intel
}

@test "shortcuts that make no sense are refused" {
	exits 2 barepmu run --target sim:intel --count cycles
	contains "$stderr" "--count needs --asm"
	exits 2 barepmu run --target sim:intel --asm nop
	contains "$stderr" "--asm needs --count"
	exits 2 barepmu run --target sim:intel --count cycles,instrutions --asm nop
	contains "$stderr" "did you mean 'instructions'?"
	exits 2 barepmu run --target sim:intel --time --asm $'nop"))\nexpect 1 # \\'
	contains "$stderr" "cannot assemble"
}

@test "a mistake in a shortcut is shown in what was typed" {
	exits 2 barepmu run --target sim:intel --time --asm 'nop; frob'
	equal "$stderr" $'barepmu: cannot assemble for x86_64: invalid instruction mnemonic \'frob\'\nnop; frob\n     ^'
}

@test "assembly that would take for ever is refused, after one try that leaves no process" {
	program clang <<<"echo \$\$ >>'$PWD/tries'; exec '$(command -v clang)' \"\$@\""
	PATH=$PWD/bin:$PATH refuses 'expect time(asm(".rept 100000000; nop; .endr"))' "the limit of 1 MiB"
	equal "$(wc -l <tries)" 1
	[[ ! -e /proc/$(<tries) ]]
}

@test "list events has libpfm4's names for the target" {
	need_x86_host
	exits 0 barepmu list events --target sim:amd
	contains "$output" "RETIRED_FUSED_INSTRUCTIONS"
	exits 0 barepmu list events --target sim:intel
	contains "$output" "INST_RETIRED:ANY_P"
	lacks "$output" "UOPS_ISSUED"
}
