#!/usr/bin/env bats
# The arm64 image's ways in and out, its interrupts and its recovery; and the target kvm on mock Arm and POWER hosts.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr

load common

qemu() {
	timeout 120 qemu-system-aarch64 -nodefaults -nic none -display none -cpu cortex-a57 -m 256 -smp 2 \
		-icount shift=0,sleep=off "$@" </dev/null
}

UEFI=(-bios /usr/share/qemu-efi-aarch64/QEMU_EFI.fd -boot 'menu=on,splash-time=0' -serial stdio)

# Reads the log in $output, which must be whole and have no note, as a JSON report.
reported() {
	local log=$output
	lacks "$(grep -v pacer <<<"$log")" " note "
	run --separate-stderr barepmu report --format json /dev/stdin <<<"$log"
	equal "$(json .complete)" true
}

ids() { json '[.experiments[] | select(.name == "aborted.survivor").facts[].value] | join(" ")'; }

# Privileged and user code count, and faults come back to the kernel.
probe() {
	cat >probe.pmu <<-'E'
		experiment probe
		expect count("instructions", loop(1000)) == 2000
		expect count("instructions", user(loop(1000))) == 2000
		expect count("instructions", user(asm("nop; add x9, x9, 1"))) == 2
		expect faults(run(asm("udf #0")))
		expect faults(run(user(asm("mrs x0, sctlr_el1"))))
	E
}

@test "qemu:arm64 runs a script from its initrd, samples, and is migrated" {
	probe
	on qemu:arm64 0 --cpus 2 --migrate probe.pmu overflow.delivery 'migrate.*'
	equal "$(machine arch route tables entry-level gic pmu-irq cpus hypervisor environment)" \
		"arm64 flat-tree device-tree EL1 v3 23 2 QEMU virtual"
	equal "$(json '[.experiments[].status] | unique[]')" pass
	[[ $(machine date) == "$(date -u +%Y)"-* ]]
}

@test "from EL2, what traps there is a fault like any other" {
	cat >el2.pmu <<-'E'
		experiment el2
		expect exception(mrs(0xc687)) == "undefined instruction"   # SCXTNUM_EL1, which HCR_EL2 must enable
		expect exception(run(asm("hvc #0"))) == "undefined instruction"
		expect count("instructions", user(loop(1000))) == 2000
	E
	on qemu:arm64 0 --timeout 60 el2.pmu -- -M virtualization=on
	equal "$(machine entry-level) $(status_of script.el2)" "EL2 pass"
}

@test "a GIC that will not make the PMU's interrupt pending is no failure of the PMU" {
	on qemu:arm64 0 --cpus 2 virtual.coincide -- -M gic-version=2
	equal "$(machine gic) $(status_of virtual.coincide)" "v2 pass"
}

# QEMU's cores are all alike. This copy gives EL1 each core's MPIDR as its MIDR, where the 17th has another part number.
@test "one CPU of each core type is tested" {
	LC_ALL=C sed 's/\x0b\x00\x38\xd5\x0b\x00\x1c\xd5/\xab\x00\x38\xd5\x0b\x00\x1c\xd5/' "$BUILD/barepmu-arm64.img" >image
	on qemu:arm64 0 --cpus 18 overflow.wire -- -M virtualization=on -kernel image
	equal "$(machine core-types)" "0-15: type 0x80000000, 7 counters; 16-17: type 0x80000100, 7 counters"
	equal "$(json '[.experiments[] | select(.name == "overflow.wire") | .cpu, .status] | join(" ")')" "0 pass 16 pass"
}

@test "from EL2 with a GICv2, each CPU recovers from slips, hangs and storms, and takes the SPI that the option names" {
	exits 0 qemu -M virt,virtualization=on,gic-version=2 -serial stdio -kernel "$BUILD/aborts-arm64.img" \
		-append 'end=poweroff cpu=all pmu-irq=200,201 run=slip.*,aborted.*'
	reported
	equal "$(machine entry-level gic cpus) $(ids)" "EL2 v2 2 200 201"
	local name why
	while read -r name why; do
		equal "$name $(reason_of "$name" | grep -c "$why")" "$name 2"
	done <<-E
		slip.load NULL pointer
		slip.store NULL pointer
		slip.call NULL pointer
		slip.stack stack overrun
		slip.stack-again stack overrun
		aborted.handler stack overrun
		aborted.hang hang at
		aborted.storm storm
	E
	equal "$(status_of slip.none | xargs) $(status_of aborted.survivor | xargs)" "pass pass pass pass"
}

@test "a board: any address, a 16550 behind a bus and an alias, and a tree with an SPI for each core" {
	local board=(-M 'virt,gic-version=3,highmem=off' -chardev 'stdio,id=line' -device 'pci-serial,addr=2,chardev=line')
	# As a boot loader would, this puts the UART at port 0x100 and passes the tree.
	printf '%s\n' 'ldr x0, =0x3f010000' 'mov w1, 0x100' 'str w1, [x0, 0x10]' 'mov w1, 1' 'str w1, [x0, 4]' \
		'ldr x0, =0x40000000' 'ldr x2, =0x41237000' 'br x2' | clang --target=aarch64-elf -c -x assembler - -o loader.o
	llvm-objcopy -O binary loader.o loader
	qemu "${board[@]}" -bios loader -M dumpdtb=tree
	fdtput -pc tree /soc/serial@100 /aliases
	fdtput tree /soc '#address-cells' 1
	fdtput tree /soc '#size-cells' 1
	fdtput -tx tree /soc ranges 20000 0 1000 1000 0 0 3eff0000 10000
	fdtput -ts tree /soc/serial@100 compatible maker,uart ns16550a
	fdtput -tx tree /soc/serial@100 reg 100 8
	fdtput -ts tree /aliases serial2 /soc/serial@100
	fdtput -ts tree /chosen stdout-path serial2:115200n8
	fdtput -ts tree /chosen bootargs 'end=poweroff cpu=all run=aborted.survivor'
	fdtput -ts tree /pmu compatible arm,cortex-a57-pmu
	fdtput tree /pmu interrupts 0 100 4 0 101 4
	fdtput tree /pmu interrupt-affinity "$(fdtget tree /cpus/cpu@1 phandle)" "$(fdtget tree /cpus/cpu@0 phandle)"
	exits 0 qemu "${board[@]}" -bios loader -dtb tree -device "loader,file=$BUILD/aborts-arm64.img,addr=0x41237000"
	reported
	equal "$(machine console) $(ids) $(status_of aborted.survivor | xargs)" "mmio,0x3eff0100,keep 133 132 pass pass"
}

@test "a wrong pmu-irq is refused, a console that is not there is noted, and end=reboot resets" {
	local ids
	for ids in 7 23,24 40,40 1019 '40,'; do
		exits 0 qemu -M virt -serial stdio -no-reboot -trace qemu_system_shutdown_request \
			-kernel "$BUILD/barepmu-arm64.img" -append "end=reboot pmu-irq=$ids console=pl011,0xb000000"
		contains "$output" "expected one PPI"
		contains "$output" "no UART answers there"
		lacks "$stderr" shutdown_request
	done
}

@test "a server: UEFI and ACPI at EL2, from a disk with a script" {
	probe
	barepmu image disk --arch arm64 -o disk probe.pmu overflow.delivery --append 'end=poweroff cpu=1'
	exits 0 qemu -M virt,virtualization=on,gic-version=3 "${UEFI[@]}" -drive file=disk,format=raw,if=virtio
	reported
	equal "$(machine route tables entry-level gic console-from pmu-irq cpus)" "uefi acpi EL2 v3 spcr 23 2"
	equal "$(status_of script.probe) $(status_of overflow.delivery)" "pass pass"
	contains "$(machine system)" QEMU
}

@test "the volume for a PC boots an Arm machine too, by UEFI and a tree, and --arch leaves one application" {
	printf '%s\n' 'experiment probe' 'if arch == "arm64"' 'expect count("instructions", asm("mov x9, 1")) == 1' end >probe.pmu
	barepmu image efi -o volume.img probe.pmu overflow.delivery --append end=poweroff
	exits 0 qemu -M virt,acpi=off,gic-version=2 "${UEFI[@]}" -drive file=volume.img,format=raw,if=virtio
	reported
	equal "$(machine route tables entry-level gic cpus)" "uefi device-tree EL1 v2 2"
	equal "$(status_of script.probe) $(status_of overflow.delivery)" "pass pass"

	barepmu image efi -o esp
	barepmu image efi -o esp --arch arm64 --append pmu-irq=23
	barepmu image efi -o esp --arch arm64
	equal "$(cd esp/EFI/BOOT && echo *.EFI)" BOOTAA64.EFI
	exits 2 barepmu image efi -o esp --arch ppc64
	exits 2 barepmu image pxe -o pxe --arch arm64
}

# mock_host MACHINE QEMU: a host with /dev/kvm, and a QEMU that only records how it was called.
mock_host() {
	export BAREPMU_HOST_ROOT=$PWD
	DEVICES=sys/bus/event_source/devices
	mkdir -p dev proc/sys/kernel sys/module "$DEVICES"
	touch dev/kvm
	echo "$1" >proc/sys/kernel/arch
	program "$2" <<-E
		[[ \$1 == --version ]] && echo 'QEMU emulator version 9.9.9' && exit
		echo "\$*" >'$PWD/called'
		while [[ \$1 != -kernel ]]; do shift; done
		readlink "\$2" >>'$PWD/called'
	E
	PATH=$PWD/bin:$PATH
}

@test "kvm on an arm64 host: its command line, and what can be missing" {
	mock_host aarch64 qemu-system-aarch64
	exits 3 barepmu run --target kvm
	contains "$stderr" "no PMUv3"
	mkdir "$DEVICES"/armv8_cortex_a{53,72}
	echo 0-1021 >"$DEVICES/armv8_cortex_a72/cpus"
	echo 1022-1023 >"$DEVICES/armv8_cortex_a53/cpus"
	exits 3 barepmu run
	contains "$stderr" "using the target kvm"
	contains "$(<called)" "-M virt,gic-version=host -accel kvm -cpu host"
	contains "$(<called)" "/barepmu-arm64.img"
	lacks "$(<called)" lapic
	echo 1023,0-1021 >"$DEVICES/armv8_cortex_a53/cpus"
	exits 4 barepmu run --target kvm
	contains "$stderr" "taskset -c"
	rm dev/kvm
	exits 4 barepmu run --target kvm
	contains "$stderr" "start at EL2"
}

@test "kvm on a POWER host, and on one that has no port" {
	mock_host ppc64le qemu-system-ppc64
	mkdir "$DEVICES/cpu"
	exits 3 barepmu run
	contains "$(<called)" "-M pseries,"
	contains "$(<called)" "-accel kvm -cpu host"
	contains "$(<called)" "/barepmu-ppc64.elf"
	mkdir sys/module/kvm_pr
	exits 3 barepmu run --target kvm
	contains "$stderr" "kvm_pr, which has no PMU"
	rm dev/kvm
	exits 4 barepmu run --target kvm
	contains "$stderr" "modprobe kvm_hv"
	echo riscv64 >proc/sys/kernel/arch
	exits 4 barepmu run --target kvm
	contains "$stderr" "no kernel for this host's processor"
}
