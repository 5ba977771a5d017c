#!/usr/bin/env bats
# Linux's boot protocol and PVH, each to the end line, and the log in memory.

load common
load lab

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	write_script a.pmu
}

# arrived ROUTE: with the script, the options and both CPUs.
arrived() {
	report 0
	equal "$(machine route cpus host.at) $(median_of script.carried answer) $(notes)" "$1 2 a b 42 "
}

DIRECT=(-smp 2 -initrd a.pmu -append 'end=poweroff host.at="a b"')

@test "QEMU boots the bzImage through its real-mode code, on microvm and on a PC" {
	for machine in microvm q35; do
		pc "${SERIAL[@]}" -M $machine -kernel "$BZIMAGE" "${DIRECT[@]}"
		arrived linux
	done
}

@test "QEMU boots the kernel by its PVH note on microvm" {
	# QEMU prefers multiboot, so this copy lacks that header.
	LC_ALL=C sed '0,/\x02\xb0\xad\x1b/s//none/' "$KERNEL" >pvh.elf
	pc "${SERIAL[@]}" -M microvm -kernel pvh.elf "${DIRECT[@]}"
	arrived pvh
}

@test "GRUB's linux command boots the bzImage by its 32-bit entry, away from its address" {
	cp "$BZIMAGE" kernel
	printf 'linux /kernel end=poweroff host.memmap=4M#0x1 "host.at=a b"\ninitrd /a.pmu\nboot\n' >grub.cfg
	grub_image i386-pc i386-pc grub.img kernel a.pmu
	pc "${SERIAL[@]}" -smp 2 -kernel grub.img
	arrived linux
	# The kexec script counts on GRUB's passing this on.
	equal "$(machine host.memmap)" 4M#0x1
}

@test "the menu entry of docs/lab.md boots what image kexec writes" {
	barepmu image kexec -o barepmu a.pmu
	{ printf 'default=barepmu\ntimeout=0\n' && sed -n '/^menuentry/,/^}/p' "$ROOT/docs/lab.md"; } >grub.cfg
	grub_image i386-pc i386-pc grub.img barepmu
	pc "${SERIAL[@]}" -kernel grub.img
	report 0
	equal "$(machine route console-from) $(median_of script.carried answer)" "linux option 42"
}

@test "the bzImage counts exactly on the simulator" {
	exits 0 barepmu sim --append "run=count.exact end=reboot" "$BZIMAGE"
	echo "$output" >serial.log
	report 0
	equal "$(machine route) $(status_of count.exact)" "linux pass"
}

@test "a command line that is too long is refused, and not cut" {
	watch_pc "grep -q 'barepmu end' serial.log" "info status" "${SERIAL[@]}" -M microvm -kernel "$BZIMAGE" \
		-append "BOOT_IMAGE=/barepmu host.a=$(printf %05000d 0)"
	grep -q 'refused .*longer than 4095' serial.log
}

@test "ramoops= keeps the log in the form of a ramoops zone, and only in free memory" {
	watch_pc "grep -q shutdown monitor.log" $'info status\npmemsave 0x1000000 65536 zone' -no-shutdown "${SERIAL[@]}" \
		-kernel "$KERNEL" -append "run=info.self-test ramoops=0x1000000 reprint=1 reprint-after=0 end=poweroff"
	tr -d '\r' <serial.log | sed '/barepmu end/q' >expected
	equal "$(head -c 4 zone) $(od -An -tu4 -j4 -N8 zone | xargs)" "DBGC $(wc -c <expected) $(wc -c <expected)"
	cmp -i 12:0 -n "$(wc -c <expected)" zone expected
	boot ramoops=0xfec00000 "${SERIAL[@]}"
	contains "$(notes)" "not 4 MiB of free memory"
}
