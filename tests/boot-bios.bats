#!/usr/bin/env bats
# The boot routes under a BIOS, each to the end line.
# shellcheck disable=SC2016 # the $ is there to reach the kernel

load common
load lab

setup() { setup_with_loaders; }

setup_file() {
	is_x86_host || return 0
	cd "$BATS_FILE_TMPDIR" || return
	write_script 'my script.pmu'
	barepmu image iso -o lab.iso --append 'host.rack="a b;$c"' info.self-test 'my script.pmu'
}

carried_everything() {
	report 0
	equal "$(machine route arch host.rack)" "multiboot2 $1 a b;\$c"
	equal "$(json '[.experiments[].name] | join(" ")')" "info.self-test script.carried"
	equal "$(median_of script.carried answer)" 42
}

@test "the ISO boots as a CD, and reboots" {
	pc "${SERIAL[@]}" -cdrom "$BATS_FILE_TMPDIR/lab.iso"
	carried_everything x86_64
	contains "$(machine options)" end=reboot
}

@test "the ISO boots as a USB stick, picks the 32-bit kernel for a 32-bit CPU, and writes to no disk" {
	cp "$BATS_FILE_TMPDIR/lab.iso" stick.img
	head -c 1M /dev/urandom >disk.img
	stick stick.img
	sha256sum ./*.img >sums
	pc "${SERIAL[@]}" -cpu pentium3 "${STICK[@]}" -drive format=raw,file=disk.img
	carried_everything i586
	sha256sum --check sums
}

@test "the 32-bit kernel on the ISO runs the asm() that suits it, and its own" {
	cat >a.pmu <<-'E'
		experiment both
		record "t", time(asm("nop"))
		experiment narrow
		require arch == "i586"
		record "t", time(asm("pushad; popad"))
		experiment wide
		require arch == "x86_64"
		record "t", time(asm("xor r8, r8"))
	E
	barepmu image iso -o a.iso --append screen=off a.pmu
	pc "${SERIAL[@]}" -cpu pentium3 -cdrom a.iso
	report 0
	equal "$(machine arch) $(statuses)" "i586 pass pass skip"
	sed -i /i586/d a.pmu
	exits 2 barepmu image iso -o a.iso a.pmu
	# shellcheck disable=SC2154 # bats sets it
	contains "$stderr" "cannot assemble for x86_64"
}

@test "the PXE folder boots from a subfolder of a TFTP server" {
	barepmu image pxe -o tftp/rack/7 --append 'host.rack="a b;$c"' info.self-test "$BATS_FILE_TMPDIR/my script.pmu"
	network rack/7/bios.0
	pc "${SERIAL[@]}" "${NETWORK[@]}"
	carried_everything x86_64
}

@test "GRUB boots the whole suite on the simulator, by multiboot 1" {
	llvm-objcopy --strip-debug "$BUILD/barepmu-sim-x86.elf" sim.elf
	llvm-objcopy --strip-debug "$KERNEL" kernel.elf
	printf 'multiboot /sim.elf model=intel guard=1\nmodule (hd0)/kernel.elf barepmu end=poweroff\nboot\n' >grub.cfg
	# The two together are more than GRUB's core image can hold.
	tar -cf disk.tar kernel.elf
	grub_image i386-pc i386-pc grub.img sim.elf
	pc "${SERIAL[@]}" "${SIMULATOR[@]}" -drive file=disk.tar,format=raw -kernel grub.img
	report 0
	equal "$(machine environment pmu)" "simulated intel-arch"
	lacks "$(<serial.log)" "unknown option"
	equal "$(status_of count.exact) $(status_of cost.interrupt)" "pass pass"
}

@test "GRUB boots the kernel itself by multiboot 1, with a plain script" {
	llvm-objcopy --strip-debug "$KERNEL" kernel.elf
	write_script plain.pmu
	printf 'multiboot /kernel.elf end=poweroff\nmodule /plain.pmu\nboot\n' >grub.cfg
	grub_image i386-pc i386-pc grub.img kernel.elf plain.pmu
	pc "${SERIAL[@]}" -kernel grub.img
	report 0
	equal "$(machine route) $(median_of script.carried answer)" "multiboot 42"
}

@test "under multiboot 2 the image's name may come first, as kexec puts it" {
	llvm-objcopy --strip-debug "$KERNEL" kernel.elf
	printf 'multiboot2 /kernel.elf /barepmu-x86_64.elf run=info.pmu end=poweroff\nboot\n' >grub.cfg
	grub_image i386-pc i386-pc grub.img kernel.elf
	pc "${SERIAL[@]}" -kernel grub.img
	report 4
	equal "$(machine route options)" "multiboot2 run=info.pmu end=poweroff"
	lacks "$(<serial.log)" "unknown option"
}
