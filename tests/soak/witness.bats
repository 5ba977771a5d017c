#!/usr/bin/env bats
# Linux and perf check the other models and versions that they can drive, and QEMU 10.
# shellcheck disable=SC2154 # witness sets log
load ../common
load ../nested
load ../witness

@test "Intel version 1" { witness 1 "core PMU driver" --set version=1; }

@test "Intel version 2" { witness 1 "Intel PMU driver" --set version=2; }

@test "Intel version 3" { witness 1 "Intel PMU driver" --set version=3; }

@test "Intel version 4" { witness 1 "Intel PMU driver" --set version=4; }

# Without interrupt remapping, Linux keeps x2APIC only under a hypervisor that it knows.
@test "KVM on Intel, on two CPUs with x2APIC" {
	witness 2 "Intel PMU driver" --target sim:kvm-intel --set apic-mode=4
	contains "$log" "x2apic: enabled by BIOS"
	lacks "$log" "x2apic disabled"
}

@test "AMD legacy" { witness 1 "AMD PMU driver" --target sim:amd --set version=1; }

@test "AMD core extension" { witness 1 "core perfctr, AMD PMU driver" --target sim:amd --set version=2; }

@test "P6" { witness 1 "p6 PMU driver" --target sim:p6; }

@test "Pentium M" { witness 1 "p6 PMU driver" --target sim:pentium-m; }

# Netburst interrupts at the event after the wrap. If Linux switches tasks between the two, it clears the flag
# and loses the sample.
@test "Netburst, under Linux 5.10" {
	need_debian_kernels
	LINUX_SERIES=5.10 LINUX_OPTIONS+=" unpreempted=1" witness 1 "Netburst P4/Xeon PMU driver" --target sim:netburst
}

# docs/simulator.md describes this bug.
@test "Netburst shows that Linux 6.1 loads the period before the right one" {
	need_debian_kernels
	LINUX_SERIES=6.1 boot_linux 1 "Netburst P4/Xeon PMU driver" --target sim:netburst
	count=$(grep -oP '^\d+(?=,,instructions:u)' <<<"$output")
	equal $((count >> 39)) 1
}

# Linux finds the northbridge by a scan of the bus. The model answers for it, but needs QEMU to have a device there.
@test "Barcelona, where Linux assigns IBS its interrupt and samples with it" {
	witness 1 "AMD PMU driver" --target sim:barcelona -- \
		-device pci-testdev,addr=18.0,multifunction=on -device pci-testdev,addr=18.3
	contains "$log" "LVT offset 1 assigned"
	# Beside the workload's 200 periods, perf itself is sampled.
	for kind in op fetch; do
		samples=$(grep -oP "ibs_$kind \(\K\d+" <<<"$output")
		((samples >= 200 && samples <= 300)) || equal "$samples $kind samples" "200 to 300"
	done
}

@test "K7" { witness 1 "AMD PMU driver" --target sim:k7; }

@test "Intel on QEMU 10, on two CPUs" {
	need_qemu10
	witness 2 "Intel PMU driver" --qemu "$QEMU10/qemu-system-x86_64"
}

@test "AMD on QEMU 10" {
	need_qemu10
	witness 1 "AMD PMU driver" --target sim:amd --qemu "$QEMU10/qemu-system-x86_64"
}
