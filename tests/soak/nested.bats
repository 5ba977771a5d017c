# Debian's kernels give the right verdicts as the host of nested:kvm-amd and nested:kvm-intel.
# What holds for both vendors is a function, with a test for each.
# shellcheck disable=SC2016,SC2154 # jq expands its own variables; bats sets stderr
load ../common
load ../nested

setup() {
	need_x86_host
	need_debian_kernels
	cd "$BATS_FILE_TMPDIR" || return
}

# under VENDOR FUNCTION: each vendor keeps its reports in a folder of its own.
under() {
	mkdir -p "$1" && cd "$1" || return
	VENDOR=$1 MODULE=kvm_$1 "$2"
}

# either AMD INTEL
either() { if [[ $VENDOR == amd ]]; then echo "$1"; else echo "$2"; fi; }

# healthy NAME [OPTION]...: the default suite passes with every portable group run. Its report stays in NAME.json.
healthy() {
	local group
	nested 0 --log "$1.log" "${@:2}"
	echo "$output" >"$1.json"
	for group in info register count cost overflow shrink virtual watchdog; do
		contains " $(named pass)" " $group."
	done
}

# deviates NAME...: the last report names just these errata of KVM's. Two more depend on whether QEMU shows PerfMonV2,
# and a third on which sequences the search then makes.
deviates() {
	equal "$(json '[.experiments[].checks[].erratum // empty | capture("^kvm-(?<name>[a-z-]+)").name] | unique
		- ["global-control-zero", "no-status-set", "stale-interrupt-bit"] | join(" ")')" "$(printf '%s\n' "$@" | LC_ALL=C sort | xargs)"
}

# emulates NAME...: those, and what every emulated PMU of the vendor has.
emulates() {
	# shellcheck disable=SC2046 # a list of names
	deviates "$@" overflow-in-halt trapped-ignore-mask write-offset $(either amd-no-host-guest-bits "misc-enable no-freeze")
}

# reproduces FAILURES [OPTION]...: those experiments of the scripts in docs/kvm.md fail, and no other.
reproduces() {
	nested 1 "${@:2}" "$ROOT"/scripts/{amd-conventions,intel-conventions,rdpmc-fast-bit,branch-period-one,short-period}.pmu \
		"$ROOT"/scripts/{lost-overflow,overflow-in-halt,stale-interrupt-bit,trapped-mask,write-offset}.pmu
	equal "$(named fail | sed 's/script\.//g')" "$1"
}

passes_6_1() {
	healthy 6.1 --host-kernel 6.1
	emulates write-overflows "$(either amd-rdpmc-high-bits fast-rdpmc)"
}
@test "AMD: 6.1 passes, with its deviations" { under amd passes_6_1; }
@test "Intel: 6.1 passes, with its deviations" { under intel passes_6_1; }

passes_6_12() {
	healthy 6.12
	emulates lost-overflow
}
@test "AMD: 6.12 passes, with its deviations" { under amd passes_6_12; }
@test "Intel: 6.12 passes, with its deviations" { under intel passes_6_12; }

scripts_reproduce() {
	local intel="intel-misc-enable intel-freeze"
	reproduces "$(either "amd-rdpmc-high-bits amd-host-guest-bits" "$intel rdpmc-fast-bit") overflow-in-halt trapped-mask write-offset" \
		--host-kernel 6.1
	reproduces "$(either amd-host-guest-bits "$intel") lost-overflow overflow-in-halt stale-interrupt-bit trapped-mask write-offset"
	reproduces "$(either "" "$intel ")trapped-mask" --host-kernel latest --host-append "$MODULE.enable_mediated_pmu=1"
}
@test "AMD: the scripts reproduce each kernel's deviations" { under amd scripts_reproduce; }
@test "Intel: the scripts reproduce each kernel's deviations" { under intel scripts_reproduce; }

searches() {
	local host seed
	for seed in ${EXPLORE_SEEDS:-2 3}; do
		for host in 6.1 6.12 latest "latest --host-append $MODULE.enable_mediated_pmu=1"; do
			# shellcheck disable=SC2086 # a kernel and its options
			nested 0 --host-kernel $host --append "seed=$seed" --append sequences=2000 explore.long
		done
	done
}
@test "AMD: long searches find nothing but each kernel's known deviations" { under amd searches; }
@test "Intel: long searches find nothing but each kernel's known deviations" { under intel searches; }

watchdog_warns() {
	[[ -e 6.12.json ]] || healthy 6.12
	healthy watchdog --host-append nmi_watchdog=1
	local more
	more=$(json --slurpfile old 6.12.json 'def warned: [.experiments[] | select(.status == "warn").name];
		(warned - ($old[0] | warned)) | join(" ")')
	equal "$more" count.together
	contains "$(json '.experiments[] | select(.name == "count.together")')" "nmi_watchdog=0"
}
@test "AMD: 6.12 with the host's watchdog warns once more, with the remedy" { under amd watchdog_warns; }
@test "Intel: 6.12 with the host's watchdog warns once more, with the remedy" { under intel watchdog_warns; }

latest_passes() {
	healthy latest --host-kernel latest
	emulates lost-overflow
	local emulated
	emulated=$(median_of cost.read rdpmc)
	# KVM lets RDPMC through only if its guest has all of the host's counters, and it offers three fixed ones.
	# shellcheck disable=SC2046 # an option or none
	healthy mediated --host-kernel latest --host-append "$MODULE.enable_mediated_pmu=1" $(either "" --set=fixed=3)
	equal "$(json '.machine["host.enable_mediated_pmu"]')" Y
	# shellcheck disable=SC2046 # a list of names
	deviates trapped-ignore-mask $(either "" "misc-enable no-freeze")
	(($(median_of cost.read rdpmc) * 5 < emulated))
}
@test "AMD: the latest passes, emulated and mediated, and the mediated RDPMC costs under a fifth" { under amd latest_passes; }
@test "Intel: the latest passes, emulated and mediated, and the mediated RDPMC costs under a fifth" { under intel latest_passes; }

fails_5_10() {
	nested 1 --host-kernel 5.10
	for experiment in count.trapped $(either "overflow.reload overflow.mask" ""); do
		equal "$experiment $(status_of "$experiment")" "$experiment fail"
	done
	equal "$(named error)" ""
}
@test "AMD: 5.10 fails on its bugs" { under amd fails_5_10; }
@test "Intel: 5.10 fails on its bugs" { under intel fails_5_10; }

# QEMU saves AMD's PMU registers from version 11.
@test "AMD: 6.1 passes no migration where QEMU loses AMD's PMU state" {
	(($(qemu-system-x86_64 --version | sed -n '1s/^[^0-9]*\([0-9]*\).*/\1/p') < 11)) || skip "this QEMU keeps that state"
	nested 1 --host-kernel 6.1 --migrate 'migrate.*'
	equal "$(named pass)$(named error)" ""
}

@test "Intel: counters survive a migration" {
	VENDOR=intel nested 0 --migrate 'migrate.*'
	equal "$(json '[.experiments[].status] | unique | join(" ")')" pass
}

@test "Intel: the simulator's VMX works on QEMU 10" {
	need_qemu10
	local own
	own=$(command -v qemu-system-x86_64)
	PATH=$QEMU10:$PATH VENDOR=intel nested 0 --qemu "$own" count.exact count.rings overflow.delivery
	equal "$(named pass | wc -w)" 3
}

@test "Intel: with VMREAD and VMWRITE the counts are still exact" {
	VENDOR=intel nested 0 --verbose --host-append kvm_intel.enlightened_vmcs=0 count.exact count.rings overflow.delivery
	equal "$(named pass | wc -w)" 3
	lacks "$stderr" "Enlightened VMCS"
}

no_pmu() {
	nested 4 --host-append kvm.enable_pmu=0
	contains "$stderr" "KVM's enable_pmu parameter is off"
	equal "$(json '.machine | .pmu, .["host.enable_pmu"]' | xargs)" "none N"
}
@test "AMD: 6.12 with kvm.enable_pmu=0 tests nothing, and says why" { under amd no_pmu; }
@test "Intel: 6.12 with kvm.enable_pmu=0 tests nothing, and says why" { under intel no_pmu; }

low_rate() {
	nested 0 --strict --host-append sysctl.kernel.perf_event_max_sample_rate=250 overflow.sustained
	equal "$(json '.machine["host.perf_event_max_sample_rate"]')" 250
}
@test "AMD: a low limit on the host's sample rate loses the guest no interrupt" { under amd low_rate; }
@test "Intel: a low limit on the host's sample rate loses the guest no interrupt" { under intel low_rate; }

two_cpus() {
	nested 0 --cpus 2 'smp.*'
	(($(named pass | wc -w) >= 4))
}
@test "AMD: a guest has two CPUs" { under amd two_cpus; }
@test "Intel: a guest has two CPUs" { under intel two_cpus; }

shadow_tables() {
	nested 0 --host-append "$MODULE.$(either npt ept)=0" count.exact count.rings count.far overflow.delivery
	equal "$(named pass | wc -w)" 4
}
@test "AMD: with shadow page tables the counts are still exact" { under amd shadow_tables; }
@test "Intel: with shadow page tables the counts are still exact" { under intel shadow_tables; }

fault_shows() {
	nested 0 --log good.log count.far cost.read
	nested 0 --baseline good.log --bisect count.far cost.read
	nested 1 --baseline good.log --bisect --fault far-overcount count.far cost.read
}
@test "AMD: a fault in the counters beneath shows through KVM, and is worse than the baseline" { under amd fault_shows; }
@test "Intel: a fault in the counters beneath shows through KVM, and is worse than the baseline" { under intel fault_shows; }

guest_resets() {
	printf '%s\n' 'experiment reset' 'run(asm("mov dx, 0xcf9; mov al, 6; out dx, al; 1: jmp 1b"))' 'expect 1 == 1' 'experiment after' \
		'expect 1 == 1' >reset.pmu
	nested 3 reset.pmu
	equal "$(status_of script.reset) $(status_of script.after)" "error pass"
}
@test "AMD: a guest that resets is an error, and the rest runs in a new boot" { under amd guest_resets; }
@test "Intel: a guest that resets is an error, and the rest runs in a new boot" { under intel guest_resets; }

@test "a real panic, an unknown parameter and a bad value each name their cause" {
	nested 3 --host-append rdinit=/none info.pmu
	contains "$stderr" "the host's kernel panicked"
	nested 2 --host-append kvm_amd.enable_mediated_pmu=1 info.pmu
	contains "$stderr" "unknown parameter 'enable_mediated_pmu'"
	nested 3 --host-append mem=90M info.pmu
	contains "$stderr" "the host's kernel panicked"
	nested 2 --host-append 'quiet kvm_intel.enable_mediated_pmu=1' info.pmu
	contains "$stderr" "there is no /sys/module/kvm_intel/"
	nested 2 --host-append kvm.enable_pmu=perhaps info.pmu
	contains "$stderr" "kvm.ko does not accept 'enable_pmu=perhaps'"
}
