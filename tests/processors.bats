#!/usr/bin/env bats
# Real processors, simulated from their CPUID. tests/soak/processors.bats runs the whole suite on each.
# shellcheck disable=SC2154 # bats sets output and stderr

load common
load processors

ARROW_LAKE=("Arrow Lake-H, "{big,small,low-power}" core")

# passes NAME ARGUMENT...: with no warning either.
passes() { exits 0 barepmu run --cpuid "$(dump_of "$1")" --strict --format json --append samples=9 "${@:2}"; }

# refused NAME TEXT ARGUMENT...
refused() {
	exits 2 barepmu run --cpuid "$(dump_of "$1")" "${@:3}"
	contains "$stderr" "$2"
}

@test "every processor has its driver, counters and widths, and no more" {
	each_processor info.pmu register.{cpuid,rdpmc,width}
}

@test "the ZX-C passes, though its status clears only under the global control" {
	passes "Zhaoxin ZX-C+"
	equal "$(status_of overflow.status) $(status_of overflow.delivery)" "pass pass"
}

@test "sim:zhaoxin counts by its own events" {
	on sim:zhaoxin 0 --strict info.pmu count.{exact,events} 'register.*'
	equal "$(pmu_found) $(status_of count.events)" "zhaoxin 2 15 7 48 48 pass"
}

@test "a Core Duo runs both counters behind one enable bit, in the 32-bit image" {
	passes "Celeron M Yonah" count.{exact,gates,together} overflow.{delivery,together}
	equal "$(json '.machine.arch, .machine.environment')" $'i586\nsimulated'
}

@test "with --cpus each type of core is simulated, and Arrow Lake-H loses no counter" {
	exits 0 barepmu run --cpuid "$(dump_of "${ARROW_LAKE[@]}")" --cpus 3 --strict --format json \
		info.pmu register.reserved count.exact
	equal "$(pmu_found | cut -d ' ' -f 3,4 | xargs printf '%#x ')" "0x3ff 0xf 0xff 0x77 0xff 0x7 "
	exits 4 barepmu run --cpuid "$(dump_of "${ARROW_LAKE[@]}")" --cpus 2 info.pmu
	contains "$stderr" "--cpus 3 would simulate them all"
}

@test "Nehalem has a stand-in for its mispredicts, and Hygon is tested as a Zen" {
	passes Lynnfield info.pmu count.events
	contains "$(json '.experiments[0].facts[] | select(.name == "events").value')" branch-misses
	passes "Hygon C86 3185" count.lock-speculation
	contains "$output" '"speculative-locks"'
}

@test "a part without a PMU is told the right cause" {
	exits 4 barepmu run --cpuid "$(dump_of "EP80579 Tolapai")" info.pmu
	lacks "$output$stderr" Maxval
	sed '/0x00000000 0x00/s/eax=0x0000000a/eax=0x00000002/' "$(dump_of "Core 2 Conroe")" >limited
	exits 4 barepmu run --cpuid limited info.pmu
	contains "$stderr" Maxval
	exits 4 barepmu run --cpuid "$(dump_of "VIA Nano L3050")" info.pmu
	contains "$output" "no driver for this VIA or Zhaoxin part"
	exits 4 barepmu sim --cpuid "$(dump_of K6-2)" "$BUILD/barepmu-i586.elf"
	contains "$stderr" "AMD's counters begin with the K7"
}

@test "a fault and settings apply to the processor, and the rerun line keeps all three" {
	sed 's/^/> /; s/$/\r/' "$(dump_of "Zen 4 Genoa")" | iconv -t UTF-16 >"my zen.txt"
	exits 1 barepmu run --cpuid "$PWD/my zen.txt" --fault dead-counter --set skid=3 --log log --format json count.exact
	lacks "$(<log)" "$PWD"
	local rerun
	rerun=$(json '.experiments[0].rerun')
	equal "$rerun" "barepmu run --target sim:amd --cpuid 'my zen.txt' --set skid=3 --fault dead-counter count.exact"
	exits 1 bash -c "$rerun"
	contains "$output" "(PerfMonV2)"
}

@test "a script may name the events of the dump's own model, and no other's" {
	need_x86_host
	exits 0 barepmu run --cpuid "$(dump_of "Elkhart Lake")" --count tmt::BR_INST_RETIRED.ALL_BRANCHES --asm nop
	refused "Elkhart Lake" skl --count skl::UOPS_ISSUED.ANY --asm nop
}

@test "a target or a setting that contradicts the dump is refused" {
	local target
	for target in kvm qemu:x86 qemu:pseries sim:power9; do
		refused Haswell-E "--cpuid needs the x86 simulator's counters, and $target does not" --target $target
	done
	for target in sim:amd sim:kvm-intel nested:kvm-amd; do
		refused Haswell-E "is a processor for sim:intel, and $target has" --target $target
	done
	refused Haswell-E "counters=6: the processor of --cpuid takes only 4" --set counters=6
	refused "Pentium MMX" "cannot be planted in sim:p5" --fault status-never-set
	refused Haswell-E "cpuid.txt" --log cpuid.txt
	contains "$(<cpuid.txt)" eax=0x000306f2
}

@test "what is no dump, or more than the model holds, is refused with the cause" {
	exits 2 barepmu run --cpuid "$ROOT/README.md"
	contains "$stderr" "README.md is not the output of 'cpuid -r'"
	exits 2 barepmu run --cpuid /dev/zero
	contains "$stderr" "larger than the limit"
	exits 2 barepmu run --cpuid - < <(sed s/eax=0x07300403/eax=0x07302003/ "$(dump_of Haswell-E)")
	contains "$stderr" "holds only 10 general and 7 fixed counters"
}

@test "a report says which of AMD's interfaces a version is" {
	exits 4 barepmu run --target sim:amd --set version=2 info.pmu
	says "(core extension, which --set calls version=2)"
}
