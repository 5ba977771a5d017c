# What the tests of nested:kvm-amd and nested:kvm-intel share. Load it after `common`.

need_debian_kernels() {
	need_package debian-archive-keyring
	command -v apt-get >/dev/null || skip "Debian's kernels come through apt"
}

# nested STATUS [ARGUMENT]...: leaves the JSON report in $output. The target is that of $VENDOR, or else AMD's.
nested() { on "nested:kvm-${VENDOR:-amd}" "$@"; }
