#!/usr/bin/env bats
# sim:arm64, and what nested:kvm-arm64 refuses. faults.bats has the model's faults, and tests/soak/arm-*.bats the rest.
# shellcheck disable=SC2016,SC2154 # jq expands its own variables; bats sets stderr

load common
load noise

@test "every group passes with no warning, on two CPUs and across migrations" {
	on sim:arm64 0 --strict --cpus 2 --migrate
	equal "$(json '"\(.complete) \(.simulated) \(.machine.pmu) \(.machine["pmu-version"])"')" "true true arm-pmuv3 305"
	equal "$(named skip)" "count.qualifiers overflow.mask smp.boot-state smp.siblings"
	lacks "$output" pacer
}

@test "the kernel recovers each cost and the skid exactly" {
	local usual
	on sim:arm64 0 --set pmi=0 cost.interrupt
	usual=$(median_of cost.interrupt round-trip)
	on sim:arm64 0 --set rdpmc=37,rdmsr=113,pmi=4001,skid=9 cost.read cost.interrupt overflow.skid
	equal "$(median_of cost.read mrs)" 37
	# The selected route is a write of PMSELR at the usual cost, an ISB and a read.
	equal "$(median_of cost.read selected)" $((30 + 1 + 113))
	equal "$(median_of cost.interrupt round-trip)" $((usual + 4001))
	equal "$(json -c '[.experiments[] | select(.name == "overflow.skid").metrics[0] | .min, .max]')" "[9,9]"
	on sim:arm64 0 --set wrmsr=211 cost.write
	equal "$(median_of cost.write counter)" 211
}

@test "version 1 has 32-bit counters, and passes with two of them" {
	on sim:arm64 0 --strict --set version=1,counters=2 --skip 'virtual.*' --skip 'cost.*'
	equal "$(json '"\(.machine["pmu-version"]) \(.machine["counter-width"])"')" "300 32"
}

@test "noise raises no false alarm, even with KVM's costs on eight CPUs" {
	on sim:arm64 0 --set noise=1,rdpmc=137 --migrate
	equal "$(named skip | grep -oP '\b(?!smp)\w+\.\S+' | xargs)" "count.qualifiers overflow.mask"
	within_2_percent "$(median_of cost.read mrs)" 137
	on sim:arm64 0 --set noise=9,skid=3000,rdpmc=2300,rdmsr=2300,wrmsr=9000,pmi=17000 --cpus 8
}

@test "an interrupt that skids past its counter's reload is no storm" {
	on sim:arm64 0 --set noise=33,rdpmc=133,rdmsr=208 cost.handler
}

@test "the scripts that fail on QEMU or on KVM pass" {
	on sim:arm64 0 --cpus 2 --migrate "$ROOT"/scripts/arm-{kvm-*,el0-escape,late-overflow,pmcr-level,other-cpus,trap-overcount}.pmu
	equal "$(named skip)" ""
}

@test "what the model or the shim cannot be is refused" {
	on sim:arm64 2 --set version=2 info.pmu
	contains "$stderr" "version=2: it takes 1 (v3), 4 (v3p1), 5 (v3p4) or 6 (v3p5)"
	on sim:arm64 2 --set apic=5 info.pmu
	contains "$stderr" "there is no key 'apic'"
	on sim:arm64 2 --cpus 9 info.pmu
	contains "$stderr" "1 to 8 CPUs, not 9"
	on sim:arm64 2 --fault dead-counter
	contains "$stderr" "cannot be planted in sim:arm64"
	exits 2 barepmu sim --target sim:arm64 "$BUILD/barepmu-x86_64.bzimage"
	contains "$stderr" "the guest is no arm64 Image"
	exits 0 barepmu list keys --target sim:arm64
	equal "$(cut -d' ' -f1 <<<"$output" | xargs)" "version counters rdpmc rdmsr wrmsr pmi skid noise guard"
}

@test "nested:kvm-arm64 refuses what would need a model, or a QEMU of this machine" {
	local nested=(barepmu run --target nested:kvm-arm64)
	exits 2 "${nested[@]}" --set skid=1
	contains "$stderr" "--set needs a simulated target, and nested:kvm-arm64 has QEMU's own counters beneath"
	exits 2 "${nested[@]}" --fault arm-swinc-while-off
	contains "$stderr" "--fault needs a simulated target"
	printf 'CPU 0:\n   0x00000000 0x00: eax=0x00000001 ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69\n%s\n' \
		'   0x00000001 0x00: eax=0x00000673 ebx=0x00000000 ecx=0x00000000 edx=0x0383f9ff' >dump
	exits 2 "${nested[@]}" --cpuid dump
	contains "$stderr" "--cpuid needs the x86 simulator's counters"
	exits 2 "${nested[@]}" --qemu "$(command -v qemu-system-aarch64)"
	contains "$stderr" "runs on Debian's arm64 QEMU"
}

@test "an arm64 host's kernel is unpacked from a zboot image, and refused without KVM" {
	local tree=$BATS_TEST_TMPDIR/tree payload=$BATS_TEST_TMPDIR/payload
	mkdir -p "$tree/boot"
	echo kernel | gzip >"$payload"
	{ printf 'MZ\0\0zimg\x10\0\0\0%b\0\0\0' "\\x$(printf %x "$(stat -c %s "$payload")")" && cat "$payload" "$payload"; } \
		>"$tree/boot/vmlinuz-9"
	exits 0 "$BUILD/barepmu-host-kernel.sh" "$tree" host kvm-arm64
	equal "$(<"$BATS_TEST_TMPDIR/host/vmlinuz")" kernel
	echo CONFIG_ARM64=y >"$tree/.config"
	exits 2 "$BUILD/barepmu-host-kernel.sh" "$tree" other kvm-arm64
	contains "$stderr" "its configuration lacks CONFIG_KVM=y"
}
