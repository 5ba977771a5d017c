# The kvm target: on mock hosts for what can be missing, and on this one if it has /dev/kvm.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common

# A host whose KVM offers a PMU, and a QEMU that only records how it was called.
mock_host() {
	[[ $(uname -m) == x86_64 ]] || skip "the kvm target needs an x86-64 host"
	cd "$BATS_TEST_TMPDIR" || return
	export BAREPMU_HOST_ROOT=$PWD
	mkdir -p dev sys/module/kvm{,_intel}/parameters sys/bus/event_source/devices/cpu proc/sys/kernel
	touch dev/kvm
	echo Y >sys/module/kvm/parameters/enable_pmu
	program qemu-system-x86_64 <<-E
		[[ \$1 == --version ]] && echo 'QEMU emulator version 9.9.9 (a build)' || echo "\$*" >'$PWD/called'
	E
	PATH=$PWD/bin:$PATH
}

@test "with no target named, a host with a virtual PMU gets kvm" {
	mock_host
	exits 3 barepmu run
	contains "$stderr" "using the target kvm"
	contains "$(<called)" "-accel kvm,kernel-irqchip=split -cpu host,pmu=on,migratable=no,invtsc=off "
	contains "$(<called)" " lapic=x2apic "
}

@test "with no target named, any other host gets sim:intel, and the reason" {
	mock_host
	echo N >sys/module/kvm/parameters/enable_pmu
	exits 3 barepmu run
	contains "$stderr" "sim:intel and not kvm, since KVM's enable_pmu parameter is off"
	contains "$(<called)" "model=intel"
}

@test "the stand-in's verdict says that it is simulated, and the remedy follows, from the log too" {
	mock_host
	rm dev/kvm bin/qemu-system-x86_64
	exits 0 barepmu run --log stood-in.log count.exact
	equal "${lines[0]}" "PASS: 1 experiment passed, on a simulated PMU"
	says "The host's own PMU was not tested, since there is no /dev/kvm. Remedy: turn on"
	exits 0 barepmu report --format json stood-in.log
	contains "$(json '.notes[0]')" modprobe
}

@test "the simulator never stands in for a gate, or for one's own QEMU" {
	mock_host
	local option cpu
	cpu=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)
	echo N >sys/module/kvm/parameters/enable_pmu
	for option in --format={tap,junit} "--baseline=$ROOT/tests/fixtures/format-1/sim-intel.log" --bisect --strict \
		--qemu=bin/qemu-system-x86_64 --pin="$cpu"; do
		exits 4 env -u GIT_EXEC_PATH barepmu run "$option"
		contains "$stderr" "remedy: reload the kvm module with enable_pmu=1"
		contains "$stderr" "for a run with ${option%=*}"
		contains "$stderr" "--target sim:intel"
		equal "$output" ""
	done
	exits 2 barepmu run --strict cost.raed
	[[ ! -e called ]]
	exits 3 barepmu run --strict --set skid=1
	contains "$(<called)" "model=intel"
	echo Y >sys/module/kvm/parameters/enable_pmu
	exits 125 barepmu run --bisect
	contains "$(<called)" "-accel kvm"
}

@test "without /dev/kvm, --target kvm explains, is 4, and does not fall back" {
	mock_host
	rm dev/kvm
	exits 4 barepmu run --target kvm
	contains "$stderr" "there is no /dev/kvm"
	contains "$stderr" "modprobe"
	contains "$stderr" "barepmu image kexec"
	[[ ! -e called ]]
	rmdir sys/bus/event_source/devices/cpu
	exits 4 barepmu run --target kvm
	lacks "$stderr" "barepmu image"
}

@test "without permission it names the kvm group" {
	mock_host
	chmod 0 dev/kvm
	local unprivileged=()
	(($(id -u))) || unprivileged=(setpriv --inh-caps=-all --bounding-set=-dac_override)
	exits 4 "${unprivileged[@]}" barepmu run --target kvm
	contains "$stderr" "usermod -aG kvm"
}

@test "enable_pmu, a host with no PMU and a hybrid host each get their own remedy" {
	mock_host
	echo N >sys/module/kvm/parameters/enable_pmu
	exits 3 barepmu run --target kvm
	contains "$stderr" "enable_pmu=1"
	rmdir sys/bus/event_source/devices/cpu
	exits 3 barepmu run --target kvm
	contains "$stderr" "no PMU itself"
	mkdir sys/bus/event_source/devices/cpu_{core,atom}
	echo 16-23 >sys/bus/event_source/devices/cpu_atom/cpus
	exits 3 barepmu run --target kvm
	contains "$stderr" "two kinds of core"
}

@test "an Alder Lake with only performance cores gets kvm, and no word of two kinds of core" {
	mock_host
	rmdir sys/bus/event_source/devices/cpu
	mkdir sys/bus/event_source/devices/cpu_{core,atom}
	echo >sys/bus/event_source/devices/cpu_atom/cpus
	exits 3 barepmu run
	contains "$stderr" "using the target kvm"
	lacks "$stderr" "no PMU"
	echo N >sys/module/kvm/parameters/enable_pmu
	exits 3 barepmu run --target kvm
	contains "$stderr" "enable_pmu=1"
	lacks "$stderr" "two kinds of core"
}

@test "the host's settings go to the kernel" {
	mock_host
	echo Y >sys/module/kvm_intel/parameters/enable_mediated_pmu
	echo N >sys/module/kvm/parameters/ignore_msrs
	echo 1 >proc/sys/kernel/nmi_watchdog
	echo 25000 >proc/sys/kernel/perf_event_max_sample_rate
	exits 3 barepmu run --target kvm
	local setting
	for setting in "kernel=$(uname -r)" 'qemu=9.9.9_(a_build)' enable_pmu=Y enable_mediated_pmu=Y ignore_msrs=N \
		nmi_watchdog=1 perf_event_max_sample_rate=25000; do
		contains "$(<called)" " host.$setting"
	done
}

@test "on this host's KVM the kernel passes its self-tests, and the log has the host's settings" {
	need_kvm
	on kvm 4 --log log 'info.*'
	equal "$(json .complete) $(json .machine.environment)" "true virtual"
	equal "$(json '[.experiments[] | select(.status == "fail" or .status == "error")] | length')" 0
	(($(json '[.experiments[].checks[] | select(.status == "pass")] | length') >= 3))
	contains "$(<log)" "host.kernel=$(uname -r)"
	if [[ $(json .machine.pmu) == none ]]; then
		exits 4 barepmu run --target kvm
		contains "${output,,}" "no pmu"
	fi
}

vcpu_is_pinned() {
	local qemu thread
	qemu=$(pgrep -P "$1" qemu) && thread=$(grep -l '^CPU 0/KVM' /proc/"$qemu"/task/*/comm) &&
		grep -qx "Cpus_allowed_list:.$2" "${thread%comm}status"
}

@test "--pin holds a vCPU's thread on that host CPU" {
	need_kvm
	local cpu pid pinned=yes
	cpu=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)
	barepmu run --target kvm --pin "$cpu" --append end=halt 'info.*' -- -name barepmu,debug-threads=on >/dev/null 3>&- &
	pid=$!
	eventually vcpu_is_pinned "$pid" "$cpu" || pinned=no
	kill "$pid"
	wait "$pid" || true
	equal "$pinned" yes
}
