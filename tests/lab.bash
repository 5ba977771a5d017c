# Booting on plain QEMU as a lab machine would be: `load lab`, after `load common`.
# shellcheck disable=SC2016,SC2034,SC2154 # jq has its own $, the tests use these variables, and bats sets output

KERNEL=$BUILD/barepmu-x86_64.elf
BZIMAGE=$BUILD/barepmu-x86_64.bzimage
OVMF=/usr/share/OVMF
QEMU=qemu-system-x86_64
BARE=(-nodefaults -nic none -display none -m 256)
SERIAL=(-serial file:serial.log)

# What the simulator needs of QEMU, for a boot without the barepmu command.
SIMULATOR=(-m 512 -cpu "qemu64,+svm,+npt,+ssse3,+sse4.1,+sse4.2,+popcnt" -icount "shift=0,sleep=off" -rtc clock=vm
	-plugin "$BUILD/barepmu-sim-plugin.so")

# The setup of a file whose tests use the EFI image or GRUB.
setup_with_loaders() {
	need_x86_host
	cd "$BATS_TEST_TMPDIR" || return
}

# pc QEMU-ARGUMENT...: runs until the guest powers off or reboots.
pc() { timeout --kill-after=10 300 "$QEMU" "${BARE[@]}" -no-reboot "$@"; }

# report STATUS [LOG]: the log is complete and undamaged, and its JSON is left in $output.
report() {
	exits "$1" barepmu report --format json "${2:-serial.log}"
	(($1 == 2)) || equal "$(json .complete)" true
}

# boot OPTIONS QEMU-ARGUMENT...: the self-test alone, straight from QEMU. With no PMU its status is 4.
boot() {
	pc -kernel "$KERNEL" -append "run=info.self-test end=poweroff $1" "${@:2}"
	report 4
}

# notes: those of the report.
notes() { json '.notes[]'; }

# Sets UEFI to the arguments for OVMF, of this build if one is named.
uefi() {
	UEFI=(-drive "if=pflash,format=raw,readonly=on,file=$OVMF/OVMF_CODE_4M${1:+.$1}.fd"
		-drive "if=pflash,format=raw,snapshot=on,file=$OVMF/OVMF_VARS_4M${1:+.$1}.fd" -M q35)
}

# Sets STICK to the arguments for this file as a USB stick.
stick() {
	STICK=(-device qemu-xhci -drive "if=none,id=stick,format=raw,file=$1" -device "usb-storage,drive=stick,bootindex=0")
}

# boots_from_disk BUS ROUTE QEMU-ARGUMENT...: disk.raw, which holds write_script's script, on virtio, NVMe or USB.
boots_from_disk() {
	local -A devices=([virtio]=virtio-blk-pci [nvme]="nvme,serial=1" [usb]=usb-storage)
	pc "${SERIAL[@]}" -device qemu-xhci -drive if=none,id=disk,format=raw,file=disk.raw \
		-device "${devices[$1]},drive=disk,bootindex=0" "${@:3}"
	report 0
	equal "$1 $(machine route) $(median_of script.carried answer)" "$1 $2 42"
}

# Sets NETWORK to the arguments for booting this file from the folder tftp, on a network that leads nowhere else.
# Newer OVMF has no network without a source of random numbers.
network() {
	NETWORK=(-netdev "user,id=n,restrict=on,tftp=tftp,bootfile=$1" -device "virtio-net-pci,netdev=n,bootindex=0"
		-device virtio-rng-pci)
}

# watch_pc CONDITION COMMANDS QEMU-ARGUMENT...: gives QEMU's monitor the commands until the condition holds, and once
# more. What it answers goes to monitor.log.
watch_pc() {
	local condition=$1 commands=$2 end=$((SECONDS + 240))
	{
		until eval "$condition" &>/dev/null || ((SECONDS > end)); do
			echo "$commands"
			sleep 0.3
		done
		printf '%s\nquit\n' "$commands"
	} | pc -monitor stdio "${@:3}" >monitor.log
	eval "$condition"
}

# bytes HEX: writes them out. Spaces are ignored.
bytes() {
	# shellcheck disable=SC2001 # each pair of digits gets a prefix
	printf '%b' "$(sed 's/../\\x&/g' <<<"${1// /}")"
}

# A script that needs no PMU, and proves that it arrived.
write_script() { printf 'experiment carried\nrecord "answer", 6 * 7\nexpect 1 == 1\n' >"$1"; }

# grub_image PLATFORM FORMAT OUTPUT FILE...: a GRUB that holds the files and grub.cfg, in a memory disk.
grub_image() {
	need_x86_host
	local grub disks=()
	[[ $1 != i386-pc ]] || disks=(biosdisk)
	grub=$(unpacked grub grub-common grub-pc-bin grub-efi-amd64-bin libdevmapper1.02.1)
	tar -cf memdisk.tar grub.cfg "${@:4}"
	LD_LIBRARY_PATH=$grub/lib/x86_64-linux-gnu:$grub/usr/lib/x86_64-linux-gnu "$grub/usr/bin/grub-mkimage" \
		-d "$grub/usr/lib/grub/$1" -O "$2" -o "$3" -m memdisk.tar -p '(memdisk)/' memdisk tar normal multiboot multiboot2 acpi \
		linux iorw memrw test "${disks[@]}"
}
