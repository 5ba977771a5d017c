#!/usr/bin/env bats
# The x86 simulator's hypervisor, judged by the guest in tests/guest/, on the system's QEMU and on QEMU 10.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common

GUEST=$BUILD/tests/guest.elf

# guest CASE [OPTION]...: leaves the case's lines in $output, joined by spaces.
guest() {
	exits 0 barepmu sim "${qemu[@]}" --append "$1" "${@:2}" "$GUEST"
	output=${output//$'\n'/ }
}

counts_are_exact() {
	guest counts
	equal "$output" "spin=1000000,1000000 trapped=10,0 repeat=4,0 repeat-none=4,0 invalid=2,1 apic=4,0 halt=5,1 \
repeat-interrupted=6,1 end"
	guest rings
	equal "$output" "user=5001,5001 kernel=12,1 iret=5013,5002 user=5001,5001 kernel=4,1 sysexit=5005,5002 \
user=1,1 kernel=17,4 fault=18,5 end"
}

overflows_are_exact() {
	guest overflow "$@"
	equal "$output" "inexact-instructions=0 inexact-branches=0 end"
}

interrupts_arrive() {
	guest nmi
	equal "$output" "taken=3 deepest=1 end"
	guest devices
	equal "$output" "level=3 nmi=3 end"
	guest pic
	equal "$output" "withdrawn=0 halted=3 running=3 end"
	guest timer
	equal "$output" "periods=10 version=0x50014 end"
}

cpus_count_their_own() {
	local first="cpu0=1500001,500000 cpu1=1500004,500001"
	guest cpus --cpus 2
	equal "$output" "started-meanwhile=2 $first end"
	guest cpus --cpus 4 --set apic-mode=4
	equal "$output" "started-meanwhile=4 $first cpu2=1500007,500002 cpu3=1500010,500003 end"
	guest cpus --cpus 2 --set hide-exits=0
	equal "$output" "started-meanwhile=2 $first end"
}

misses_follow_the_workload() {
	guest misses
	# A stream misses twice in each of its 1,000 pages, before the prefetcher follows it.
	local about='^small=0 streamed=(199[0-9]|20[0-9]{2}) large=(99[0-9]{2}|100[0-9]{2}) mispredicts=-?[0-9] end$'
	[[ $output =~ $about ]] || equal "$output" "$about"
}

# damaged OFFSET BYTES: prints the path of a copy of the guest with these bytes changed.
damaged() {
	cp "$GUEST" "$BATS_TEST_TMPDIR/damaged"
	printf '%b' "$2" | dd of="$BATS_TEST_TMPDIR/damaged" bs=1 seek="$1" conv=notrunc status=none
	echo "$BATS_TEST_TMPDIR/damaged"
}

# refused IMAGE REASON
refused() {
	exits 2 barepmu sim "$1"
	contains "$stderr" "$2"
}

setup() {
	qemu=()
	cd "$BATS_TEST_TMPDIR" || return
}

@test "instructions and branches are exact in each ring, and across exits, REP, faults and halts" {
	counts_are_exact
}

@test "every period interrupts straight after the overflowing instruction, through xAPIC and x2APIC" {
	overflows_are_exact
	overflows_are_exact --set apic-mode=4
}

@test "the overflow test sees a skid of one" {
	guest overflow --set skid=1
	equal "$output" "inexact-instructions=300 inexact-branches=300 end"
}

@test "NMIs, the IOAPIC, the 8259 and the APIC timer reach the guest" {
	interrupts_arrive
	guest pic --set apic-mode=1
	equal "$output" "withdrawn=0 halted=3 running=3 end"
}

@test "under noise the PIT keeps the guest's time, and not the simulator's" {
	guest calibrate --set noise=3
	equal "$output" "by-output=100 by-count=100 end"
}

@test "a seed of noise runs the same instructions whatever the date" {
	for date in 2031-01-02T03:04:05 2026-12-29T18:41:21; do
		on sim:kvm-amd 0 --set noise=8 --verbose count.repeatable -- -rtc "base=$date,clock=vm"
		contains "$output" "$date"
		grep -o 'stats: .*' <<<"$stderr" >"$BATS_TEST_TMPDIR/$date.stats"
	done
	diff "$BATS_TEST_TMPDIR"/*.stats
}

@test "CPUs that run at once each count their own instructions and branches" {
	cpus_count_their_own
}

@test "any instruction that touches the local APIC costs what is set, and a REP a tick for each pass" {
	guest costs --set apic=333
	equal "$output" "apic-cycles=1332 repeat-cycles=7000 end"
}

@test "cache misses and mispredictions follow the workload" {
	misses_follow_the_workload
}

@test "all of that holds on QEMU 10" {
	need_qemu10
	qemu=(--qemu "$QEMU10/qemu-system-x86_64")
	counts_are_exact
	overflows_are_exact
	interrupts_arrive
	cpus_count_their_own
	misses_follow_the_workload
}

@test "a multiboot guest gets its command line and its module" {
	printf 'seven b' >"$BATS_TEST_TMPDIR/module"
	guest "a=1,2 handover" --initrd "$BATS_TEST_TMPDIR/module"
	contains "$output" " a=1,2 handover module="
	contains "$output" ":seven b end"
}

@test "a guest's RAM is one block, with all but the last 2 MiB, whatever the machine's size" {
	guest memory
	equal "$output" "ram=1-510 upper=510 lost=0 end"
	exits 0 barepmu sim --append memory "$GUEST" -- -m 1025
	equal "${output//$'\n'/ }" "ram=1-1024 upper=1024 lost=0 end"
	# QEMU's PC keeps 3 GiB of a large machine below 4 GiB.
	exits 0 barepmu sim --append memory "$GUEST" -- -m 5G
	equal "${output//$'\n'/ }" "ram=1-3070 upper=3070 lost=0 end"
}

@test "modules that reach the top of RAM are refused" {
	truncate -s 5M "$BATS_TEST_TMPDIR/module"
	exits 2 barepmu sim --initrd "$BATS_TEST_TMPDIR/module" "$GUEST" -- -m 262
	contains "$stderr" "give QEMU more with -m"
}

@test "an ELF64 file without address fields is loaded by its segments" {
	llvm-objcopy -O elf64-x86-64 "$GUEST" "$BATS_TEST_TMPDIR/wide"
	GUEST=$BATS_TEST_TMPDIR/wide guest nmi
	equal "$output" "taken=3 deepest=1 end"
}

@test "images that cannot be loaded are refused with the reason" {
	local image=$BATS_TEST_TMPDIR/image
	echo "not a kernel" >"$image"
	refused "$image" "no multiboot 1 header"
	head -c 6000 "$GUEST" >"$image"
	refused "$image" "cut short"
	refused "$(damaged 0 X)" "not an x86 ELF file"
	refused "$(damaged 27 '\x7f')" "entry point"
	refused "$(damaged 67 '\x10')" "only from 1 MiB to 256 MiB"
	refused "$(damaged $((0x202)) 'HdrS')" "too old"
}

@test "a write to the hypervisor's memory stops the run and is named" {
	exits 3 barepmu sim --append stray_write "$GUEST"
	contains "$stderr" "writes to 0x1fe01000"
	lacks "$output" end
}

@test "guard=1 stops at a write to someone else's MSR, which otherwise works" {
	guest stray_msr
	equal "$output" "pat=0x606060606060606 end"
	exits 3 barepmu sim --set guard=1 --append stray_msr "$GUEST"
	contains "$stderr" "to MSR 0x277"
}

@test "a triple fault is an error, with its address and the statistics" {
	exits 3 barepmu sim --append triple_fault --verbose "$GUEST"
	equal "$output" ""
	contains "$stderr" "a triple fault at 0x1"
	contains "$stderr" "stats: exits="
}

@test "the simulator is heard with no room on the disk" {
	program qemu <<<'trap "" XFSZ; ulimit -f 0; exec qemu-system-x86_64 "$@"'
	exits 2 barepmu sim --qemu "$BATS_TEST_TMPDIR/bin/qemu" "$ROOT/LICENSE"
	contains "$stderr" "no multiboot 1 header"
}

@test "the self-test refuses a QEMU whose clock is not one tick an instruction" {
	exits 3 barepmu sim --append counts "$GUEST" -- -icount shift=1
	contains "$stderr" "timing self-test failed"
	equal "$output" ""
}

@test "a QEMU without SVM, long mode or the plugin gets a named error" {
	exits 3 barepmu sim "$GUEST" -- -cpu qemu64,-svm
	contains "$stderr" "needs SVM with nested paging"
	exits 3 barepmu sim "$GUEST" -- -cpu pentium3
	contains "$stderr" "needs a 64-bit processor"
	program qemu <<'END'
for word; do
	[[ $word == -plugin || $last == -plugin ]] || kept+=("$word")
	last=$word
done
exec qemu-system-x86_64 "${kept[@]}"
END
	exits 3 barepmu sim --qemu "$BATS_TEST_TMPDIR/bin/qemu" "$GUEST"
	contains "$stderr" "plugin counts no branches"
}

@test "QEMU uses no freed callback when the watch on the caches ends" {
	cat >"$BATS_TEST_TMPDIR/watch.pmu" <<-'END'
		experiment watch
		record "misses", count("cache-misses", loop(100))
		run(asm("mov esi, 8000; 1: xor eax, eax; cpuid; mov eax, cs; push rax; lea rax, [rip + 2f]; push rax; retfq; 2: dec esi; jnz 1b"))
	END
	exits 0 env G_SLICE=always-malloc MALLOC_PERTURB_=165 barepmu run --target sim:amd "$BATS_TEST_TMPDIR/watch.pmu"
}

# With RSI in place of RDI, QEMU runs every instruction of the loop.
@test "a loop that the hypervisor carries out is interrupted at the same place, and in the same state, as one that QEMU runs" {
	cat >loops.pmu <<-'END'
		experiment loops
		on pmi
		    let seen = rdpmc(1)
		end
		wrmsr(IA32_PERF_GLOBAL_CTRL, 7)
		for before in 0, 1, 7
		for after in 0, 2
		for event in 0xc0, 0xc4
		for r in "rsi", "rdi"
		    wrmsr(IA32_PMC0, -3001 & 0xffffffff)
		    wrmsr(IA32_PMC1, 0)
		    wrmsr(IA32_PERFEVTSEL0, 0x510000 | event)
		    wrmsr(IA32_PERFEVTSEL1, 0x4100c0)
		    wrmsr(IA32_PERFEVTSEL2, 0x4100c4)
		    wrmsr(IA32_PMC2, 0)
		    apic_write(0x340, 0x400)
		    run(user(asm("mov {r}, 9000; stc; 1: .rept {before}; nop; .endr; dec {r}; .rept {after}; nop; .endr; jnz 1b; setc al")))
		    print seen, rdpmc(1), rdpmc(2), asm.rax
		end
		end
		end
		end
	END
	on sim:intel 0 loops.pmu
	json '.experiments[].facts[].value' >states
	equal "$(wc -l <states) $(sort -u states | wc -l)" "24 12"
	equal "$(sed -n 'p;n' states)" "$(sed -n 'n;p' states)"
}
