#!/usr/bin/env bats
# The dearer boot routes, and a second emulator.
# shellcheck disable=SC2016,SC2154 # the guest expands $call; bats sets output

load ../common
load ../lab
load ../witness
load ../kexec

setup() { setup_with_loaders; }

@test "the whole suite passes after kexec_load on two Intel CPUs, with Linux's watchdog on" {
	kexec_guest <<<'./kexec.sh --yes $call'
	kexec_on_simulator -c --cpus 2
	equal "$(machine cpus) $(status_of watchdog.lockup)" "2 pass"
}

@test "the whole suite passes after kexec_file_load on AMD, with Linux's watchdog on" {
	kexec_guest <<<'./kexec.sh --yes $call'
	kexec_on_simulator -s --target sim:amd
}

@test "after kexec_load and a warm reboot, Debian's ramoops has the whole log" {
	round_trip -c
}

@test "under UEFI both system calls load it above 4 GiB with five-level paging, and the log survives the reboot" {
	uefi
	for call in -s -c; do
		round_trip $call "${UEFI[@]}" -m 5G -smp 2 -cpu qemu64,+la57
		equal "$(machine cpus)" 2
		contains "$(machine system)" Q35
	done
}

@test "UEFI boots the disk from virtio and USB" {
	write_script a.pmu
	barepmu image disk -o disk.raw a.pmu
	uefi
	for bus in virtio usb; do boots_from_disk $bus uefi "${UEFI[@]}"; done
}

@test "under UEFI, GRUB's linux command and QEMU's -kernel boot the bzImage" {
	write_script a.pmu
	cp "$BZIMAGE" kernel
	printf 'linux /kernel end=poweroff\ninitrd /a.pmu\nboot\n' >grub.cfg
	grub_image x86_64-efi x86_64-efi grub.efi kernel a.pmu
	uefi
	pc "${UEFI[@]}" "${SERIAL[@]}" -smp 2 -kernel grub.efi
	report 0
	equal "$(machine route cpus) $(median_of script.carried answer) $(notes)" "linux 2 42 "
	contains "$(machine system)" Q35
	pc "${UEFI[@]}" "${SERIAL[@]}" -smp 2 -kernel kernel -initrd a.pmu -append end=poweroff
	report 0
	equal "$(machine route cpus) $(median_of script.carried answer) $(notes)" "linux 2 42 "
}

@test "if the firmware keeps the kernel's memory, the loader says so and obeys end=" {
	uefi
	pc "${UEFI[@]}" "${SERIAL[@]}" -kernel "$BUILD/awkward-firmware.efi" -append '! end=halt end=reboot host.a=" end=halt"'
	grep -aq 'Bail out! barepmu: the kernel needs 0x100000' serial.log
}

@test "Bochs boots the ISO on two CPUs, and its PMU, which counts nothing, fails" {
	barepmu image iso -o lab.iso --append 'end=poweroff screen=off cpu=all' 'info.*' count.exact
	cat >bochs.rc <<-E
		megs: 128
		cpu: model=corei7_haswell_4770, count=2, ips=50000000
		romimage: file=/usr/share/bochs/BIOS-bochs-latest
		vgaromimage: file=/usr/share/vgabios/vgabios.bin
		ata0-master: type=cdrom, path=lab.iso, status=inserted
		boot: cdrom
		com1: enabled=1, mode=file, dev=serial.log
		display_library: term
		clock: sync=none
		speaker: enabled=0
		sound: driver=dummy
		log: bochs.log
		panic: action=fatal
		error: action=ignore
	E
	printf 'continue\nquit\n' >debugger
	# It needs a terminal, and takes a power-off for a panic.
	TERM=vt100 run script -qc 'timeout --foreground --kill-after=10 300 bochs -q -f bochs.rc -rc debugger' /dev/null </dev/null
	report 1
	equal "$(machine environment cpus alarm)" "virtual 2 rtc"
	equal "$(status_of info.self-test | xargs) $(status_of count.exact | xargs)" "pass pass fail fail"
}
