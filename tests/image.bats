#!/usr/bin/env bats
# `barepmu image` without booting, and the EFI application's shape.
# shellcheck disable=SC2154

load common
load lab

setup() { setup_with_loaders; }

# refused MESSAGE ARGUMENT...
refused() {
	exits 2 barepmu image "${@:2}"
	contains "$stderr" "$1"
	[[ ! -e out ]]
}

@test "bad input is refused before anything is written" {
	echo 'experiment x y z' >bad.pmu
	refused "iso, efi, pxe, disk, kexec or lava" floppy -o out
	refused "needs -o PATH" iso
	refused "no experiment matches" iso -o out 'nothing.*'
	refused "bad.pmu:1:" pxe -o out bad.pmu
	refused "Did you mean 'console'?" efi -o out --append consol=ttyS1
	refused "is not closed" efi -o out --append 'host.a="b'
	refused "printable ASCII" iso -o out --append "host.a=it's"
	refused "at most 128 options" efi -o out --append "$(printf 'host.a=1 %.0s' {1..200})"
	refused "for lava only" iso -o out --url file:///x
	refused "out/missing" iso -o out/missing.iso
}

@test "a value that the kernel would refuse after a boot is refused now" {
	write_script a.pmu
	for option in samples={0,4097,many,} end=never takeover=2 cpu=1,x pace=299 lapic=on; do
		refused "$option: expected" efi -o out --append "$option"
	done
	refused "cannot give that baud rate" efi -o out --append console=ttyS1,100000
	refused "no experiment matches 'nosuch'" efi -o out --append 'run=cost.*,nosuch'
	refused "would take the place" efi -o out --append 'run=cost.*' count.exact
	refused "would take the place" efi -o out --append 'run=cost.*' a.pmu
	barepmu image efi -o out a.pmu --append 'run=script.carried,cost.* samples=0x1000 cpu=0,3 console=io,0x2f8,keep end=halt'
}

@test "each range of numbers that the host checks is the kernel's" {
	barepmu list options --target qemu:x86 | sed -nE 's/^([a-z-]+) .*\(([0-9]+)\.\.([0-9]+)\)$/\1 \2 \3/p' >ranges
	contains "$(<ranges)" "samples 1 4096"
	pc -kernel "$KERNEL" "${SERIAL[@]}" -append "end=poweroff $(awk '{ printf "%s=x ", $1 }' ranges)"
	exits 2 barepmu report serial.log
	equal "$(sed -nE 's/.* ([a-z-]+)=x: expected a number from ([0-9]+) to ([0-9]+)$/\1 \2 \3/p' <<<"$stderr" | sort -u)" "$(sort ranges)"
}

snapshot() { find . -type f ! -name 'separate-stderr*' -exec cksum {} + | sort; }

# spared FILE ARGUMENT...: someone else's file stops the image, and nothing at all changes.
spared() {
	mkdir -p "$(dirname "$1")"
	echo "someone else's" >"$1"
	local before
	before=$(snapshot)
	exits 2 barepmu image "${@:2}"
	contains "$stderr" "barepmu did not write $1"
	equal "$(snapshot)" "$before"
	exits 0 barepmu image "${@:2}" --force
	run ! grep -q "someone else's" "$1"
}

@test "an image replaces its own files, and anyone else's only with --force" {
	write_script a.pmu
	for name in BOOTX64.EFI barepmu.cfg scripts.pmu; do spared "esp/EFI/BOOT/$name" efi -o esp a.pmu; done
	spared disk.img efi -o disk.img
	spared bug.pmu iso -o bug.pmu
	spared job lava -o job --url file:///srv
	spared job.pmu lava -o job --url file:///srv a.pmu
	for name in grub.cfg barepmu-i586.elf scripts.pmu; do spared "tftp/$name" pxe -o tftp a.pmu; done
	for name in kexec.sh barepmu.cfg barepmu-x86_64.bzimage; do spared "linux/$name" kexec -o linux; done
	spared cloud.raw disk -o cloud.raw
	spared other/uefi.efi pxe -o other
	for medium in 'efi -o esp' 'efi -o disk.img' 'iso -o bug.pmu' 'lava -o job --url file:///srv' 'pxe -o tftp' \
		'kexec -o linux' 'disk -o cloud.raw'; do
		# shellcheck disable=SC2086 # several words
		exits 0 barepmu image $medium a.pmu
	done
	echo 'menuentry mine {}' >>tftp/grub.cfg
	exits 2 barepmu image pxe -o tftp
	# A third partition.
	printf x | dd of=cloud.raw bs=1 seek=1280 conv=notrunc status=none
	exits 2 barepmu image disk -o cloud.raw
}

@test "a user's scripts.pmu is not taken for an earlier image's" {
	mkdir tftp
	write_script tftp/scripts.pmu
	barepmu image pxe -o tftp --force
	grep -q 'experiment carried' tftp/scripts.pmu
}

@test "an image that does not fit leaves the old one whole" {
	barepmu image efi -o esp --append end=halt
	local before
	before=$(snapshot)
	exits 2 bash -c "trap '' XFSZ; ulimit -f 100; barepmu image efi -o esp --append end=poweroff"
	contains "$stderr" "cannot write esp/EFI/BOOT/BOOTX64.EFI: File too large"
	equal "$(snapshot)" "$before"
}

@test "a missing tool is named with its package" {
	exits 3 env PATH=/nonexistent "$BUILD/barepmu" image efi -o out.img
	contains "$stderr" "install --no-install-recommends mtools"
}

@test "writing a folder again leaves no old script to run, and keeps other files" {
	write_script a.pmu
	barepmu image efi -o 'my stick' a.pmu
	touch 'my stick/notes.txt'
	[[ -s 'my stick/EFI/BOOT/scripts.pmu' ]]
	barepmu image efi -o 'my stick' --append end=halt 'cost.*' 'info.*'
	equal "$(cd 'my stick' && find . -type f | LC_ALL=C sort | xargs)" "./EFI/BOOT/BOOTAA64.EFI ./EFI/BOOT/BOOTX64.EFI ./EFI/BOOT/barepmu.cfg ./notes.txt"
	equal "$(<'my stick/EFI/BOOT/barepmu.cfg')" "run=cost.*,info.* end=halt"
}

@test "the build's check refuses an EFI image with a writable, executable section, or without the NX flag" {
	"$ROOT/tools/check-efi" "$BUILD/barepmu-x86_64.efi"
	echo 'int start(void) { return 0; }' | clang --target=x86_64-unknown-windows -c -x c - -o a.o
	ld.lld -flavor link /subsystem:efi_application /entry:start /nodefaultlib /section:.text,ERW /nxcompat:no /out:a.efi a.o
	exits 1 "$ROOT/tools/check-efi" a.efi
	contains "$stderr" ".text is both writable and executable"
	contains "$stderr" "not marked NX-compatible"
}

@test "the EFI image has an SBAT section of six-field lines" {
	read -r size offset < <(llvm-readobj --sections "$BUILD/barepmu-x86_64.efi" |
		awk '/Name:/ { name = $2 } name == ".sbat" && /VirtualSize|PointerToRawData/ { print $2 }' | xargs)
	tail -c +$((offset + 1)) "$BUILD/barepmu-x86_64.efi" | head -c $((size)) >sbat
	equal "$(tr -d '\0' <sbat | awk -F, '{ print $1, $2, NF }' | xargs)" "sbat 1 6 barepmu 1 6"
}

@test "docs/lab.md has every kernel option" {
	llvm-objcopy --dump-section catalog=catalog "$KERNEL" copy.elf
	options=$(tr '\0' '\n' <catalog | awk -F'\t' '$1 == "option" { sub(/\*/, "KEY", $2); print $2 }' | sort)
	contains "$options" console
	# shellcheck disable=SC2016 # Markdown's backquotes
	equal "$(sed -n '/^## Kernel options/,/^## /s/^| `\([a-zA-Z.-]*\)=.*/\1/p' "$ROOT/docs/lab.md" | sort)" "$options"
}
