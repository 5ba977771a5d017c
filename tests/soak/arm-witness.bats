#!/usr/bin/env bats
# Debian's arm64 Linux and perf, which share nothing with our driver, check sim:arm64.
# shellcheck disable=SC2154 # bats sets output

load ../common
load ../nested

setup() {
	need_debian_kernels
	cd "$BATS_FILE_TMPDIR" || return
	[[ -e initrd ]] && return
	"$BUILD/barepmu-host-kernel.sh" linux-perf:perf programs arm64-program
	mkdir -p root/{proc,sys,dev,tmp}
	cp -r programs/{bin,lib} "$ROOT/tests/witness/arm64/init" root
	cp "$BUILD/tests/witness/workload-arm64" root/workload
	(cd root && find . | cpio --create --format newc --quiet) >initrd
}

# each CPUS PATTERN TEXT: the pattern gives that text once for each CPU.
each() { equal "$(grep -oP "$2" <<<"$output" | sort | uniq -c | xargs)" "$1 $3"; }

# witness SERIES CPUS [OPTION]...: every CPU must count the workload exactly. Its last SVC is an instruction.
witness() {
	"$BUILD/barepmu-host-kernel.sh" "$1" "$BATS_TEST_TMPDIR/linux" kvm-arm64
	exits 0 barepmu sim --target sim:arm64 --cpus "$2" --initrd initrd "$BATS_TEST_TMPDIR/linux/vmlinuz" "${@:3}" \
		--append "console=ttyAMA0 quiet panic=-1 nmi_watchdog=0 cryptomgr.notests"
	contains "$output" "enabled with armv8_pmuv3 PMU driver"
	each "$2" '^[^,]*(?=,,instructions:u)' 20000005
	each "$2" '^[^,]*(?=,,long)' 20000005
	each "$2" '^[^,]*(?=,,r21:u)' 10000000
	each "$2" 'instructions \(\K\d+(?= samples)' 200
	each "$2" 'r21 \(\K\d+(?= samples)' 100
	lacks "$output" "Call trace"
}

@test "Linux 6.1 and perf count and sample exactly on v3, where a long event is a chain" { witness 6.1 1 --set version=1; }

@test "Linux 6.12 and perf do so on v3p5, on two CPUs" { witness 6.12 2; }
