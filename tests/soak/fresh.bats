# In a minimal root of each Debian release, ./run.sh and `make test` need nothing that they do not install.
# RELEASES chooses among them.
# shellcheck disable=SC2016,SC2154 # the inner shell expands its own words; bats sets stderr
load ../common

ALL_RELEASES="bookworm trixie sid"

setup_file() {
	local release scheme proxy
	for release in ${RELEASES-}; do
		contains " $ALL_RELEASES " " $release "
	done
	# The new root reaches the mirror as this machine does.
	for scheme in http https; do
		proxy=$(apt-config dump --format '%v%n' "Acquire::$scheme::Proxy" | head -n 1)
		[[ -z $proxy ]] || export "${scheme}_proxy=$proxy"
	done
}

setup() { FRESH=$BATS_TEST_TMPDIR/root; }

teardown() { rm -rf --one-file-system "$FRESH"; }

make_root() {
	local mirror=()
	! grep -qx ID=debian /etc/os-release || mirror=("$("$ROOT/tools/setup" mirror)")
	PATH=$PATH:/usr/sbin debootstrap --variant=minbase --keyring=/usr/share/keyrings/debian-archive-keyring.gpg \
		"$1" "$FRESH" "${mirror[@]}"
	# A mirror that is a snapshot has old dates, which this machine's apt was then told to accept.
	apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date >"$FRESH/etc/apt/apt.conf.d/99mirror"
	git clone -q "file://$ROOT" "$FRESH/barepmu"
}

# The mounts live in a namespace of their own, and go with it.
inside() {
	unshare --mount --propagation private bash -c 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" &&
		mount --rbind /sys "$0/sys" && exec chroot "$0" env -i -C /barepmu HOME=/root PATH=/usr/sbin:/usr/bin "$@"' \
		"$FRESH" ${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"} "$@"
}

# passes_in RELEASE [PACKAGE]...: the release lacks just these optional packages.
passes_in() {
	[[ " ${RELEASES:-$ALL_RELEASES} " == *" $1 "* ]] || skip "RELEASES leaves it out"
	(($(id -u) == 0)) || skip "debootstrap needs root"
	make_root "$1"

	exits 0 inside ./run.sh --target sim:intel --format json
	contains "$stderr" "these packages are missing: make clang"
	lacks "$stderr" "warning generated"
	lacks "$stderr" "warnings generated"
	equal "$(json .complete)" true

	inside make test
	exits 0 inside tools/setup build efi x86 power arm test
	equal "$(awk -F'[ ,]' '{ print $5 }' <<<"$stderr" | xargs)" "${*:2}"
	equal "$(inside dpkg-query -W -f '${Package}\n' | grep -E '^(linux-image|grub|shim)')" ""
}

@test "Debian 12 passes, with no kernel or boot loader installed" { passes_in bookworm; }

@test "Debian 13 does the same" { passes_in trixie lava-common; }

@test "Debian unstable does the same" { passes_in sid; }
