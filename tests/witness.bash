# Debian's Linux and perf, which share nothing with our drivers, check a model. Load it after `common`.
# shellcheck disable=SC2153,SC2154 # common.bash sets ROOT, and bats sets output

# The watchdog would hold a counter, and the simulator's slow interrupts would have perf throttle itself. The rest only
# skips slow parts of the boot.
LINUX_OPTIONS="console=ttyS0 quiet panic=-1 nmi_watchdog=0 sysctl.kernel.perf_cpu_time_max_percent=0 nokaslr \
cryptomgr.notests initcall_blacklist=load_system_certificate_list,init_blk_tracer,cubictcp_register"

# Prints its file, which moved from /boot after Debian 13.
debian_kernel() {
	local folder
	folder=$("$ROOT/tools/setup" unpack linux linux-image-amd64) && find "$folder" -type f -name 'vmlinuz*'
}

build_initrd() {
	local root=$BATS_FILE_TMPDIR/root perf
	perf=$(command -v perf)
	mkdir -p "$root"/{proc,sys,tmp}
	cp "$BUILD"/tests/witness/{init,workload,calls} "$perf" "$root"
	ldd "$perf" | grep -o '/[^ ]*' | xargs cp --dereference --parents --target-directory "$root"
	(cd "$root" && find . | cpio --create --format newc --quiet) >"$1"
}

# boot_linux CPUS DRIVER [OPTION]...: Linux must name the driver. It is Debian's own, or that of $LINUX_SERIES.
# Leaves all that the guest printed in $log, and perf's figures and Linux's complaints in $output.
boot_linux() {
	need_x86_host
	local initrd=$BATS_FILE_TMPDIR/initrd linux=$BATS_TEST_TMPDIR/linux/vmlinuz
	if [[ ${LINUX_SERIES-} ]]; then
		"$BUILD/barepmu-host-kernel.sh" "$LINUX_SERIES" "${linux%/*}" kvm-amd
	else
		linux=$(debian_kernel)
	fi
	[[ -e $initrd ]] || build_initrd "$initrd"

	exits 0 barepmu sim --cpus "$1" --initrd "$initrd" --append "$LINUX_OPTIONS" "$linux" "${@:3}"
	contains "$(grep 'Performance Events:' <<<"$output")" "$2"
	log=$output
	output=$(grep -E '[0-9>],,|perf record|unchecked MSR|Call Trace|NMI received' <<<"$log")
}

# witness CPUS DRIVER [OPTION]...: as boot_linux, and every CPU must count the workload exactly.
witness() {
	local cpus=$1
	boot_linux "$@"
	# The final SYSCALL is an instruction and a far branch.
	equal "$(grep -o '^[^,]*,,instructions:u' <<<"$output")" "$(yes 20000004,,instructions:u | head -n "$cpus")"
	equal "$(grep -o '^[^,]*,,branches:u' <<<"$output")" "$(yes 10000001,,branches:u | head -n "$cpus")"
	equal "$(grep -oP 'perf.data \(\K[0-9]* samples' <<<"$output")" "$(yes '200 samples' | head -n "$cpus")"
	lacks "$output" "unchecked MSR"
	lacks "$output" "Call Trace"
	lacks "$output" "NMI received"
}
