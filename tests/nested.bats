# The nested targets of x86: one boot of each real KVM, and all that can be wrong with a host's kernel. tests/soak/ boots the others.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common
load nested

setup() {
	need_x86_host
	cd "$BATS_TEST_TMPDIR" || return
}

@test "Linux's real KVM counts, interrupts and runs a script, and only its guest reaches the log" {
	need_debian_kernels
	nested 0 --log log --verbose --host-append 'kvm.ignore_msrs=1 kvm-amd.nested=0' \
		count.exact count.rings overflow.delivery register.width "$ROOT/scripts/exact-loop.pmu"
	equal "$(json '[.experiments[].status] | unique | join(" ")') $(json '.experiments | length')" "pass 5"
	equal "$(json '.simulated, .machine.hypervisor, .machine.apic' | xargs)" "true KVMKVMKVM x2apic"
	equal "$(json '.machine | .["host.nmi_watchdog"], .["host.ignore_msrs"]' | xargs)" "0 Y"
	[[ $(json '.machine["host.kernel"]') == 6.12.* ]]
	contains "$stderr" "Linux version 6.12"
	lacks "$stderr" "Nested Virtualization enabled"
	lacks "$(<log)" "Linux version"
	exits 0 barepmu report log
	contains "$output" "Host        Linux 6.12"
	says "only their ratios mean anything"
}

@test "Linux's real KVM on Intel counts and interrupts, through EPT and an enlightened VMCS" {
	need_debian_kernels
	VENDOR=intel nested 0 --verbose count.exact count.rings overflow.delivery register.width
	equal "$(json '[.experiments[].status] | unique | join(" ")') $(json '.experiments | length')" "pass 4"
	equal "$(json '.simulated, (.machine | .hypervisor, .pmu, .["pmu-version"])' | xargs)" "true KVMKVMKVM intel-arch 2"
	contains "$stderr" "Using Hyper-V Enlightened VMCS"
}

# module FILE [DEPENDENCY,...]
module() {
	mkdir -p "$(dirname "$1")"
	printf '\177ELF\0depends=%s\0name=%s\0' "${2-}" "${1##*/}" >"$1"
}

# A built tree whose kernel is only a name.
tree() {
	mkdir -p tree/arch/x86/boot
	echo kernel >tree/arch/x86/boot/bzImage
	echo CONFIG_KVM_AMD=m >tree/.config
	module tree/arch/x86/kvm/kvm-amd.ko kvm,ccp
	module tree/arch/x86/kvm/kvm.ko irqbypass
	module tree/virt/lib/irqbypass.ko
	module tree/drivers/crypto/ccp/ccp.ko irqbypass
}

# package FILE FOLDER
package() {
	bsdtar -czf data.tar.gz -C "$2" .
	echo 2.0 >debian-binary
	bsdtar --format=ar -cf "$1" debian-binary data.tar.gz
}

packages() {
	tree
	mkdir -p image/boot modules/usr/lib/modules
	cp tree/arch/x86/boot/bzImage image/boot/vmlinuz-9.9
	cp -r tree/{arch,virt,drivers} modules/usr/lib/modules
	find modules -name '*.ko' -exec gzip {} +
	package linux-binary-9.9_1_amd64.deb image
	package linux-modules-9.9_1_amd64.deb modules
	export XDG_CACHE_HOME=$PWD/cache
}

# The simulator's QEMU is replaced by one that lists the RAM disk, and prints ./console on the host's console and
# ./guest on the guest's. The QEMU for the RAM disk is any program.
mock_host() {
	program qemu-system-x86_64 <<-'E'
		[[ $* =~ id=side,fd=([0-9]+).*,([^,]*)$ ]] || exit 0
		echo "$*" >called
		bsdtar -tf "${BASH_REMATCH[2]}" >ram-disk
		bsdtar -xOf "${BASH_REMATCH[2]}" ./job | tr '\0' '\n' >job
		cat console >&"${BASH_REMATCH[1]}"
		cat guest
		[[ $* =~ id=simulator[^\ ]*path=([^\ ]*) ]] && echo "stats: exits=1 instructions=1" >"${BASH_REMATCH[1]}"
	E
	PATH=$PWD/bin:$PATH
	echo "init: starting the guest" >console
	cp "$ROOT/tests/fixtures/format-1/sim-intel.log" guest
	[[ -e tree ]] || tree
}

mocked() { exits "$1" barepmu run --target "nested:kvm-${VENDOR:-amd}" --qemu /bin/true --host-kernel tree "${@:2}"; }

modules_in_ram_disk() { sed -n 's|^./modules/\(.*\).ko$|\1|p' ram-disk | xargs; }

@test "a tree's modules are loaded after those that they need, and built-in KVM needs none" {
	mock_host
	module tree/a/lib/modules/9.9/kernel/arch/x86/kvm/kvm.ko stale
	mocked 0
	equal "$(modules_in_ram_disk)" "00-irqbypass 01-kvm 02-ccp 03-kvm_amd"
	echo CONFIG_KVM_AMD=y >tree/.config
	mocked 0
	equal "$(modules_in_ram_disk)" ""
}

@test "the host gets --host-append, --set and --fault, and its guest --append and QEMU's arguments" {
	mock_host
	mocked 0 --host-append nmi_watchdog=1 --set skid=7 --fault dead-counter --append samples=9 --migrate -- -cpu 'a b'
	[[ $(<called) =~ nmi_watchdog=0.*nmi_watchdog=1.*loglevel=5 ]]
	contains "$(<called)" "model=amd fault=dead-counter skid=7 svm=1"
	lacks "$(<called)" "pvpanic"
	contains "$(<job)" "host.kernel-from=tree host.append-1=nmi_watchdog=1 "
	contains "$(<job)" "samples=9 host.set=skid=7"$'\n'--migrate
	equal "$(tail -n 2 job)" $'-cpu\na b'
}

@test "the target for Intel takes that vendor's module, model and extension" {
	mock_host
	module tree/arch/x86/kvm/kvm-intel.ko kvm
	VENDOR=intel mocked 2
	contains "$stderr" "no KVM for Intel: its configuration lacks CONFIG_KVM_INTEL"
	echo CONFIG_KVM_INTEL=m >>tree/.config
	VENDOR=intel mocked 0 --fault dead-fixed-counter
	equal "$(modules_in_ram_disk)" "00-irqbypass 01-kvm 02-kvm_intel"
	contains "$(<called)" "model=intel fault=dead-fixed-counter vmx=1"
}

@test "a tree without a kernel, KVM or a module that KVM needs is refused with the cause" {
	mock_host
	rm tree/virt/lib/irqbypass.ko
	mocked 2
	contains "$stderr" "tree lacks the module irqbypass"
	rm tree/arch/x86/kvm/kvm-amd.ko
	mocked 2
	contains "$stderr" "run 'make modules'"
	echo "# CONFIG_KVM_AMD is not set" >tree/.config
	mocked 2
	contains "$stderr" "lacks CONFIG_KVM_AMD"
	rm tree/arch/x86/boot/bzImage
	mocked 2
	contains "$stderr" "holds no kernel"
	[[ ! -e called ]]
}

@test "a package is unpacked once, with its modules' package, for both vendors, and needs no apt" {
	module tree/arch/x86/kvm/kvm-intel.ko kvm
	packages
	mock_host
	program apt-get <<<'exit 99'
	mocked 0 --host-kernel linux-binary-9.9_1_amd64.deb
	contains "$stderr" "unpacking linux-modules-9.9_1_amd64.deb"
	equal "$(modules_in_ram_disk)" "00-irqbypass 01-kvm 02-ccp 03-kvm_amd"
	mocked 0 --host-kernel "$PWD/linux-binary-9.9_1_amd64.deb"
	lacks "$stderr" "unpacking"
	lacks "$(<job)" "$PWD"
	VENDOR=intel mocked 0 --host-kernel linux-binary-9.9_1_amd64.deb
	lacks "$stderr" "unpacking"
	equal "$(modules_in_ram_disk)" "00-irqbypass 01-kvm 02-kvm_intel"
}

@test "a bad package is refused with the cause, and leaves nothing in the cache" {
	packages
	mock_host
	head -c 200 linux-modules-9.9_1_amd64.deb >cut.deb
	echo text >text.deb
	for file in cut.deb text.deb; do
		mocked 2 --host-kernel $file
		contains "$stderr" "$file is damaged, or no Debian package"
	done
	mocked 2 --host-kernel linux-modules-9.9_1_amd64.deb
	contains "$stderr" "holds no kernel"
	rm linux-modules-*
	mocked 2 --host-kernel linux-binary-9.9_1_amd64.deb
	contains "$stderr" "put its linux-modules package"
	mocked 2 --host-kernel 6.13
	contains "$stderr" "'6.13' is no series (5.10, 6.1, 6.12 or latest)"
	GIT_EXEC_PATH=/ mocked 128 --bisect --host-kernel 6.13
	mocked 2 --host-kernel tree/arch/x86/boot/bzImage
	contains "$stderr" "name the tree"
	equal "$(find cache/barepmu/host-kernels -mindepth 1 -type d)" ""
}

@test "a series says what it fetches, insists on Debian's signature, and needs the network only once" {
	need_package debian-archive-keyring
	packages
	mock_host
	export BAREPMU_MIRROR=file:/mirror
	program apt-cache <<<'printf "%s\n" linux-image-amd64 linux-{binary,modules}-9.9'
	program apt-get <<-E
		[[ ! -e '$PWD/offline' ]] || { echo "E: Failed to fetch" >&2 && exit 100; }
		[[ \$* =~ SourceList=([^ ]*) ]] && env -C /etc cp "\${BASH_REMATCH[1]}" '$PWD/source'
		case \$* in
		*--print-uris*) echo "'file:/mirror' linux-binary-9.9_1_amd64.deb 4500000" ;;
		*download*) cp '$PWD'/linux-*.deb . ;;
		esac
	E
	export TMPDIR=.
	touch offline
	mocked 3 --host-kernel latest
	contains "$stderr" "no network?"
	rm offline
	mocked 0 --host-kernel latest
	contains "$stderr" "fetching linux-binary-9.9_1_amd64.deb (5 MB)"
	contains "$(<source)" "signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] file:/mirror sid main"
	touch offline
	mocked 0 --host-kernel latest
	equal "$stderr" ""
}

@test "a host's warning is shown, and is an error once the guest has started" {
	local trace=("WARNING: CPU: 0 PID: 9 at arch/x86/kvm/pmu.c:1" "Call Trace:" "---[ end trace 0 ]---" "harmless")
	mock_host
	printf '%s\r\n' "${trace[@]}" "init: starting the guest" >console
	mocked 0
	contains "$stderr" "host: Call Trace:"
	lacks "$stderr" harmless
	printf '%s\r\n' "init: starting the guest" "${trace[@]}" >console
	mocked 3
	contains "$stderr" "the host's kernel warned: WARNING: CPU: 0 PID: 9 at arch/x86/kvm/pmu.c:1"
	[[ $output == ERROR* ]]
	mocked 125 --bisect
	for line in "UBSAN: array-index-out-of-bounds" "watchdog: BUG: soft lockup" "rcu: INFO: rcu_sched self-detected stall"; do
		printf '%s\n' "init: starting the guest" "$line" >console
		mocked 3
		contains "$stderr" "host: $line"
	done
	printf '%s\n' "init: starting the guest" "Uhhuh. NMI received for unknown reason" >console
	mocked 0
	contains "$stderr" "host: Uhhuh"
}

@test "a host that halts is not waited for" {
	mock_host
	: >guest
	echo 'exec sleep 100' >>bin/qemu-system-x86_64
	printf '%s\n' "Kernel panic - not syncing: no room" "---[ end Kernel panic - not syncing: no room ]---" >console
	mocked 3 --timeout 60
	contains "$stderr" "panicked: Kernel panic - not syncing: no room"
	lacks "$stderr" "time limit"
}

@test "a host that panics, resets or ignores a module's parameter is reported with the cause" {
	mock_host
	: >guest
	echo "[    0.5] Kernel panic - not syncing: no memory" >console
	mocked 3
	contains "$stderr" "the host's kernel panicked: Kernel panic - not syncing: no memory"
	echo "kernel BUG at /home/alice/linux/pmu.c:7! a/b" >console
	mocked 3
	contains "$stderr" "had an oops: kernel BUG at pmu.c:7! a/b"
	echo "Freeing memory" >console
	mocked 3
	contains "$stderr" "the host reset before it started the guest; its last line was: Freeing memory"
	echo "init: starting the guest" >console
	mocked 3
	contains "$stderr" "the host reset, as it does after a triple fault"
	echo "kvm_amd: unknown parameter 'enable_mediated_pmu' ignored" >console
	mocked 2
	contains "$stderr" "unknown parameter 'enable_mediated_pmu'"
	echo "Failed to set sysctl parameter 'kernel.nosuch=1': parameter not found" >console
	mocked 2
	contains "$stderr" "kernel.nosuch"
}

@test "options that do not suit the target are refused" {
	exits 2 barepmu run --target sim:amd --host-kernel 6.1
	contains "$stderr" "--host-kernel needs a nested target"
	exits 2 barepmu run --target kvm --host-append quiet
	contains "$stderr" "--host-append needs a nested target"
	exits 2 barepmu run --target nested:kvm-amd --fault dead-fixed-counter
	contains "$stderr" "cannot be planted in nested:kvm-amd"
	program wrapper <<<'exec qemu-system-x86_64 "$@"'
	exits 2 barepmu run --target nested:kvm-amd --qemu bin/wrapper
	contains "$stderr" "bin/wrapper must run inside the simulated host"
	exits 2 barepmu run --target sim:intel --set svm=1
	contains "$stderr" "svm=1: sim:intel"
	exits 2 barepmu run --target sim:amd --set vmx=1
	contains "$stderr" "vmx=1: sim:amd"
}
