#!/usr/bin/env bats
# The whole suite on every real processor of the table, and Linux as the witness of some.
# shellcheck disable=SC2154 # witness sets log
load ../common
load ../nested
load ../processors
load ../witness

# linux_finds GENERAL FIXED: how many counters Linux says that it has.
linux_finds() {
	equal "$(grep -E '(generic|fixed-purpose) (registers|events|counters):' <<<"$log" | grep -oE '[0-9]+\s*$' |
		head -n 2 | tr -d '\r' | xargs)" "$1 $2"
}

@test "every processor passes the default suite" { each_processor --append samples=9; }

@test "Zhaoxin passes under noise" {
	for seed in 1 2 3; do
		exits 0 barepmu run --target sim:zhaoxin --set noise=$seed
		exits 0 barepmu run --cpuid "$(dump_of "Zhaoxin ZX-C+")" --set noise=$seed
	done
}

# This driver names itself on a later line.
@test "Linux on sim:zhaoxin" {
	witness 1 "Performance Events" --target sim:zhaoxin
	contains "$log" "ZXE events, zhaoxin PMU driver"
	linux_finds 4 3
}

@test "Linux on a KX-5000" {
	witness 1 "Performance Events" --cpuid "$(dump_of "Zhaoxin KX-5000")"
	contains "$log" "ZXD events, zhaoxin PMU driver"
}

@test "Linux on an early Atom" {
	witness 1 "Atom events" --cpuid "$(dump_of "Atom 230 Diamondville")"
	linux_finds 2 3
}

@test "Linux on a Core Duo" { witness 1 "Core events" --cpuid "$(dump_of "Celeron M Yonah")"; }

# Only the latest Linux knows this part. Its perf counts each type of core apart.
@test "Linux on Arrow Lake-H's three types of core" {
	need_x86_host
	need_debian_kernels
	"$BUILD/barepmu-host-kernel.sh" latest "$PWD/linux" kvm-intel
	build_initrd "$PWD/initrd"
	exits 0 barepmu sim --cpuid "$(dump_of "Arrow Lake-H, "{big,small,low-power}" core")" --cpus 3 --initrd initrd \
		--append "$LINUX_OPTIONS" linux/vmlinuz
	equal "$(grep -A1 -E '(generic|fixed-purpose) counters:' <<<"$output" | grep -oP 'bitmap: +0*\K\w+' | head -n 6 |
		xargs)" "3ff f ff 77 ff 7"
	for type in core atom lowpower; do
		contains "$output" "20000004,,cpu_$type/instructions:u/"
		contains "$output" "10000001,,cpu_$type/branches:u/"
	done
	equal "$(grep -c '(200 samples)' <<<"$output")" 3
	lacks "$output" "unchecked MSR"
}

@test "Linux on Hygon" {
	witness 1 "HYGON PMU driver" --cpuid "$(dump_of "Hygon C86 3185")"
	linux_finds 6 0
}

@test "Linux on Zen 4" { witness 1 "AMD PMU driver" --cpuid "$(dump_of "Zen 4 Genoa")"; }

@test "KVM runs on a dump's counters" {
	need_x86_host
	need_debian_kernels
	nested 0 --cpuid "$(dump_of "K10 Barcelona")" count.exact
	equal "$(json '.machine | ."cpu-id", ."general-counters"')" $'AuthenticAMD-16-2-1\n4'
}

@test "KVM on Haswell and Nehalem stalls a counter near its overflow, which is a known deviation" {
	need_x86_host
	need_debian_kernels
	for name in Haswell-E Lynnfield; do
		VENDOR=intel nested 1 --cpuid "$(dump_of $name)" overflow.together "$ROOT/scripts/short-period.pmu"
		equal "$(named fail)" script.short-period
	done
}
