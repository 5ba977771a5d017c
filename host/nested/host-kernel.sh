#!/bin/bash
# host-kernel.sh SERIES|FILE.deb|BUILT-TREE FOLDER kvm-amd|kvm-intel|kvm-arm64
# host-kernel.sh PACKAGE:PROGRAM FOLDER arm64-program
#
# Leaves in FOLDER a nested host's kernel: vmlinuz, and in a folder of its name that module with what it needs, as
# NN-NAME.ko in the order of loading. Or it leaves what such a host runs: in bin/ Debian's arm64 busybox and that program,
# and in lib/ their libraries. Nothing is installed. The status is 2 for bad input and 3 for any other failure.
set -euo pipefail
shopt -s nullglob inherit_errexit
export LC_ALL=C

declare -A suites=([5.10]=bullseye [6.1]=bookworm [6.12]=trixie [latest]=sid)
declare -A vendors=([kvm-amd]=AMD [kvm-intel]=Intel)
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
cache=${XDG_CACHE_HOME:-$HOME/.cache}/barepmu/host-kernels
wanted=$1 result=$2 kvm=$3
# apt would look for a relative path under its own folders.
work=$(realpath -m -- "$result.work")
architecture=amd64 kernel_package=linux-image-amd64 entry_suffix=''
[[ $kvm != *arm64* ]] || architecture=arm64 kernel_package=linux-image-cloud-arm64 entry_suffix=-arm64

say() { printf 'barepmu: %s\n' "$*" >&2; }
refuse() { say "--host-kernel: $*" && exit 2; }
give_up() { say "$@" && exit 3; }

# module_file ROOT NAME: a hyphen and an underscore are the same in a module's name. A tree that has built a package
# keeps older copies deeper down, so the one nearest the top is taken.
module_file() {
	find -H "$1" -type f -regex ".*/${2//[-_]/[-_]}\.ko\(\.gz\|\.xz\|\.zst\)?" -printf '%d %p\n' |
		sort -n | sed -n '1s/^[0-9]* //p'
}

# add_module ROOT NAME TO: it goes after the modules that it depends on, which its .modinfo section names.
add_module() {
	local name=${2//-/_} file needed added=("$3"/??-"${2//-/_}".ko)
	((${#added[@]} == 0)) || return 0
	file=$(module_file "$1" "$name")
	[[ $file ]] || refuse "$wanted lacks the module $name, which KVM needs"
	bsdcat "$file" >"$3/.$name"
	for needed in $(tr '\0' '\n' <"$3/.$name" | sed -n 's/^depends=\([a-z0-9_,-]*\)$/\1/p' | tr , ' '); do
		add_module "$1" "$needed" "$3"
	done
	added=("$3"/*)
	mv "$3/.$name" "$3/$(printf %02d ${#added[@]})-$name.ko"
}

# On Arm, KVM is never a module. QEMU 7.2 cannot open an EFI zboot image, whose header gives its payload's place and size.
gather_arm64() {
	local images=("$1"/arch/arm64/boot/Imag[e] "$1"/boot/vmlinuz-* "$1"/usr/lib/modules/*/vmlinuz*) option place size
	local configs=("$1"/.confi[g] "$1"/boot/config-* "$1"/usr/lib/modules/*/confi[g])
	((${#images[@]})) || refuse "$wanted holds no kernel: neither arch/arm64/boot/Image nor boot/vmlinuz-*"
	for option in ARM64 KVM HW_PERF_EVENTS SERIAL_AMBA_PL011_CONSOLE PCI_HOST_GENERIC SERIAL_8250_PCI BINFMT_SCRIPT; do
		((${#configs[@]} == 0)) || grep -qx "CONFIG_$option=y" "${configs[0]}" ||
			refuse "$wanted cannot be an arm64 host: its configuration lacks CONFIG_$option=y"
	done
	mkdir -p "$2/$3"
	if cmp -s -i 4:0 -n 4 "${images[0]}" <(echo zimg); then
		read -r place size < <(od -An -tu4 --endian=little -j 8 -N 8 "${images[0]}")
		dd if="${images[0]}" iflag=skip_bytes,count_bytes skip="$place" count="$size" bs=1M status=none | bsdcat >"$2/vmlinuz"
	else
		bsdcat "${images[0]}" >"$2/vmlinuz"
	fi
}

# add_program ROOT FILE TO: every library that a file names goes with it.
add_program() {
	local name file
	[[ ! -e $3/${2##*/} ]] || return 0
	cp "$2" "$3"
	while read -r name; do
		for file in "$1"/{,usr/}lib/aarch64-linux-gnu/{,*/}"$name"; do
			[[ ! -f $file ]] || add_program "$1" "$file" "${3%/*}/lib"
		done
	done < <(tr '\0' '\n' <"$2" | grep -axE '(lib|ld-)[[:alnum:]_.+-]*\.so[.0-9]*')
}

gather_program() {
	mkdir -p "$2"/{bin,lib,"$3"}
	cp "$1/bin/busybox" "$2/bin"
	add_program "$1" "$1/usr/bin/${wanted#*:}" "$2/bin"
}

# gather ROOT TO MODULE: ROOT is a built tree or unpacked packages.
gather() {
	case $3 in
	kvm-arm64) gather_arm64 "$@" ;;
	arm64-program) gather_program "$@" ;;
	*) gather_x86 "$@" ;;
	esac
}

gather_x86() {
	local vendor=${vendors[$3]}
	local option=CONFIG_KVM_${vendor^^}
	local images=("$1"/arch/x86/boot/bzImag[e] "$1"/boot/vmlinuz-* "$1"/usr/lib/modules/*/vmlinuz*)
	local configs=("$1"/.confi[g] "$1"/boot/config-* "$1"/usr/lib/modules/*/confi[g] /dev/null)
	((${#images[@]})) || refuse "$wanted holds no kernel: neither arch/x86/boot/bzImage nor boot/vmlinuz-*"
	mkdir -p "$2/$3"
	cp "${images[0]}" "$2/vmlinuz"
	! grep -qx "$option=y" "${configs[0]}" || return 0
	# A tree keeps the modules of an earlier configuration.
	if [[ ${configs[0]} != /dev/null ]] && ! grep -qx "$option=m" "${configs[0]}"; then
		refuse "$wanted has no KVM for $vendor: its configuration lacks $option"
	fi
	[[ $(module_file "$1" "$3") ]] || refuse "$wanted has no KVM for $vendor: there is no $3.ko." \
		"In a tree, run 'make modules'; beside a package, put its linux-modules package"
	add_module "$1" "$3" "$2/$3"
}

# unpack_into_cache NAME PACKAGE...: the entry appears whole or not at all. It serves the other vendor too, if it can.
unpack_into_cache() {
	local entry=$cache/$1 package other
	shift
	mkdir -p "$work/root"
	(($# <= 2)) || say "unpacking $# packages into $cache (nothing is installed)"
	for package; do
		(($# > 2)) || say "unpacking ${package##*/} into $cache (nothing is installed)"
		if ! { bsdtar -xOf "$package" 'data.tar*' | bsdtar -xf - -C "$work/root"; } 2>"$work/errors"; then
			refuse "${package##*/} is damaged, or no Debian package: $(head -n 1 "$work/errors")"
		fi
	done
	gather "$work/root" "$work/entry" "$kvm"
	for other in "${!vendors[@]}"; do
		[[ $other != "$kvm" && $architecture == amd64 ]] || continue
		(gather "$work/root" "$work/entry" "$other") 2>/dev/null || rm -r "$work/entry/${other:?}"
	done
	rm -rf "$entry.part" "$entry"
	mv "$work/entry" "$entry.part"
	mv "$entry.part" "$entry"
}

# The best first: the user's, this machine's own if it is Debian, and the one that debootstrap would use.
# shellcheck disable=SC2016 # apt expands these
mirror() {
	local release
	[[ -z ${BAREPMU_MIRROR-} ]] || echo "$BAREPMU_MIRROR"
	release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	if grep -qx ID=debian /etc/os-release; then
		apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 'Created-By: Packages' |
			awk -v suites="^($release|sid|unstable|testing|stable|oldstable)\$" '$1 ~ suites { print $2 }'
	fi
	sed -n 's/^DEF_MIRROR="\(.*\)"$/\1/p' /usr/sbin/debootstrap 2>/dev/null || true
}

# open_archive SUITE WHAT OTHERWISE: sets apt_options.
# apt gets a state of its own, so that it needs no root and changes nothing. It checks the archive's signature.
open_archive() {
	local suite=$1 what=$2 otherwise=$3 mirrors
	command -v apt-get >/dev/null || give_up "$what comes through apt, which this machine lacks: $otherwise"
	# Under run.sh, what is missing for this may be installed.
	if [[ ${BAREPMU_SETUP-} && ! (-e $keyring && $(mirror)) ]]; then
		"$BAREPMU_SETUP" debian || true
	fi
	[[ -e $keyring ]] || give_up "Debian's signatures cannot be checked: install debian-archive-keyring, or $otherwise"
	mapfile -t mirrors < <(mirror)
	((${#mirrors[@]})) || give_up "no mirror of Debian is known: set BAREPMU_MIRROR, or install debootstrap"
	mkdir -p "$work"/{lists/partial,empty,packages}
	echo "deb [arch=$architecture signed-by=$keyring] ${mirrors[0]} $suite main" >"$work/sources.list"
	apt_options=(-o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/empty"
		-o "Dir::Etc::Preferences=/dev/null" -o "Dir::Etc::PreferencesParts=$work/empty" -o APT::Default-Release=
		-o "Dir::State::Lists=$work/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$work"
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o Acquire::Languages=none
		-o "APT::Sandbox::User=$(id -un)")

	say "$what is not in the cache: fetching Debian's list of packages for $suite, and then its packages"
	apt-get "${apt_options[@]}" --error-on=any update >&2 ||
		give_up "cannot get Debian's list of packages (no network?); apt's reason is above. With no network, $otherwise"
}

fetch() {
	(cd "$work/packages" && apt-get "${apt_options[@]}" download "$@" >&2) ||
		give_up "cannot download $* (no network?); apt's reason is above"
}

download_kernel() {
	local suite=$1 packages otherwise="name a kernel package or a built tree with --host-kernel"
	open_archive "$suite" "Linux $wanted" "$otherwise"
	# The kernel and its modules are one package or, from Linux 7, two.
	mapfile -t packages < <(apt-cache "${apt_options[@]}" depends --recurse --important "$kernel_package" |
		grep -E '^linux-(image|binary|modules)-[0-9]')
	((${#packages[@]})) || give_up "Debian's $suite has no kernel package just now: $otherwise"
	say "fetching $(apt-get "${apt_options[@]}" download --print-uris "${packages[@]}" |
		awk '{ printf "%s%s (%d MB)", (NR > 1 ? ", " : ""), $2, $3 / 1e6 + 1 }')"
	fetch "${packages[@]}"
}

# Debian 12's programs are the smallest that will do, and an emulated host starts them the soonest.
download_program() {
	local package=${wanted%:*} libraries
	open_archive bookworm "Debian's arm64 $package" "copy $cache/$entry from another machine"
	mapfile -t libraries < <(apt-get "${apt_options[@]}" install --simulate --no-install-recommends "$package" |
		awk '$1 == "Inst" && $2 ~ /^z?lib/ { print $2 }')
	fetch busybox-static "$package" "${libraries[@]}"
}

# Two runs may want one kernel at once.
is_cached() {
	[[ ! -d $cache/$1/$kvm ]] || return 0
	{ mkdir -p "$cache" && exec 9>"$cache/$1.lock"; } || give_up "cannot write to the cache, $cache"
	flock 9
	[[ -d $cache/$1/$kvm ]]
}

command -v bsdtar >/dev/null || give_up "a nested target needs bsdtar: install the package libarchive-tools"
trap 'rm -rf "$work"' EXIT

if [[ $kvm == arm64-program ]]; then
	entry=${wanted#*:}$entry_suffix
	if ! is_cached "$entry"; then
		download_program
		unpack_into_cache "$entry" "$work"/packages/*.deb
	fi
elif [[ $wanted && ${suites[$wanted]-} ]]; then
	entry=$wanted$entry_suffix
	if ! is_cached "$entry"; then
		download_kernel "${suites[$wanted]}"
		unpack_into_cache "$entry" "$work"/packages/*.deb
	fi
elif [[ -d $wanted ]]; then
	gather "$(realpath -- "$wanted")" "$result" "$kvm"
	exit
elif [[ ${wanted##*/} =~ ^(bzImage|Image|vmlinu[xz]) ]]; then
	refuse "$wanted is a kernel without its modules: name the tree that it was built in, or its package"
elif [[ -f $wanted && -r $wanted ]]; then
	# Where the modules have a package of their own, it lies beside the kernel's: linux-modules-RELEASE_VERSION.deb.
	file=$(realpath -s -- "$wanted")
	release=$(sed -E 's/^linux-(image|binary)(-unsigned)?-//; s/_.*//' <<<"${file##*/}")
	files=("$file" "${file%/*}"/linux-modules{,-extra}-"$release"_*.deb)
	entry=$(cat "${files[@]}" | sha256sum | cut -c 1-32)
	is_cached "$entry" || unpack_into_cache "$entry" "${files[@]}"
else
	refuse "'$wanted' is no series (5.10, 6.1, 6.12 or latest), and no package or built tree that can be read"
fi
ln -s "$(realpath "$cache/$entry")" "$result"
