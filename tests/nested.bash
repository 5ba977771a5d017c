# What the tests of nested:kvm-amd and nested:kvm-intel share. Load it after `common`.
# shellcheck disable=SC2016 # jq expands its own variables

need_nested() {
	[[ $(uname -m) == x86_64 ]] || skip "the nested host runs this machine's QEMU, which must be for x86-64"
}

need_debian_kernels() {
	need_package debian-archive-keyring
	command -v apt-get >/dev/null || skip "Debian's kernels come through apt"
}

# nested STATUS [ARGUMENT]...: leaves the JSON report in $output. The target is that of $VENDOR, or else AMD's.
nested() { exits "$1" barepmu run --target "nested:kvm-${VENDOR:-amd}" --format json "${@:2}"; }

# with_status STATUS: the experiments that have it, on one line.
with_status() { json --arg status "$1" '[.experiments[] | select(.status == $status).name] | join(" ")'; }
