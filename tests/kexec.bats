#!/usr/bin/env bats
# From a running Linux: in a guest, and on a mock machine that has none of the real commands.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr

load common
load lab
load witness
load kexec

@test "kexec_file_load from Debian's Linux, with its watchdog on, leaves nothing that is blamed on the PMU" {
	kexec_guest 'info.*' register.boot-state count.exact overflow.delivery <<<'./kexec.sh --yes $call'
	kexec_on_simulator -s
	equal "$(status_of register.boot-state) $(status_of count.exact) $(status_of overflow.delivery)" "pass pass pass"
}

# mock COMMAND...: each writes its call to the file calls, and fails if that matches the file failing.
mock() {
	local name
	for name; do
		program "$name" <<-E
			echo "$name \$*" >>'$PWD/calls'
			! grep -qsf '$PWD/failing' <<<"$name \$*"
		E
	done
}

# A Debian with systemd and GRUB. The script's PATH holds only bin, and its files are under machine.
mock_machine() {
	local tool
	mkdir -p bin machine/{boot/grub,proc/sys/kernel,sys/{kernel/security,fs/pstore},run/systemd/system}
	for tool in awk cat cut date dirname find grep head mkdir rm sed sort; do ln -s "$(command -v $tool)" bin; done
	mock kexec systemctl update-grub modprobe mount sync sleep
	cat >>bin/update-grub <<-E
		((\$? == 0)) || exit
		GRUB_CMDLINE_LINUX=mine
		[[ ! -e '$PWD/$SETTINGS' ]] || . '$PWD/$SETTINGS'
		echo "\$GRUB_CMDLINE_LINUX" >'$PWD/$MENU'
		[[ ! -e '$PWD/signal' ]] || kill -"\$(<'$PWD/signal')" \$PPID
	E
	program id <<<'echo 0'
	program uname <<<'echo x86_64'
	echo 0 >machine/sys/kernel/kexec_loaded
	echo '[none] integrity confidentiality' >machine/sys/kernel/security/lockdown
	echo 'root=/dev/vda1 ro' >machine/proc/cmdline
	echo '90.5 1.0' >machine/proc/uptime
	printf '%s : System RAM\n' 00001000-0009fbff 00100000-7ffdffff 100000000-87fffffff >machine/proc/iomem
	barepmu image kexec -o 'my folder' "$@"
}

kexec_sh() { env -i --default-signal "PATH=$PWD/bin" "BAREPMU_HOST_ROOT=$PWD/machine" 'my folder/kexec.sh' "$@"; }

changes() { grep -sv ^modprobe calls | sed 's/ --load.*/ --load/' | xargs; }

SETTINGS=machine/etc/default/grub.d/zz-barepmu.cfg
MENU=machine/boot/grub/grub.cfg

@test "the script says what it will do, and changes nothing without a yes" {
	mock_machine
	for answer in '' no y; do
		exits 1 kexec_sh < <(printf %s "$answer")
		contains "$stderr" "REPLACES THE RUNNING SYSTEM"
		contains "$stderr" "After the run the machine reboots"
		contains "$stderr" "CHANGES THE BOOT LOADER'S MENU"
	done
	exits 2 kexec_sh --yse
	barepmu image kexec -o 'my folder' --append 'end=halt host.a=" end=reboot"'
	exits 1 kexec_sh </dev/null
	contains "$stderr" "does NOT reboot"
	equal "$(changes)" ""
	[[ ! -e $SETTINGS ]]
}

@test "the script loads the options as text, reserves the log's memory, and leaves the shutdown to systemd" {
	write_script a.pmu
	mock_machine a.pmu --append 'host.a="$(mkdir oops) `mkdir oops`; *"'
	echo 'kexec -s' >failing
	exits 0 kexec_sh <<<yes
	equal "$(changes)" "kexec -s --load kexec -c --load update-grub systemctl kexec"
	contains "$(<calls)" "--command-line=$(<'my folder/barepmu.cfg') ramoops=0x40000000 --initrd=$PWD/my folder/scripts.pmu"
	contains "$(<calls)" '"host.a=$(mkdir oops) `mkdir oops`; *"'
	[[ ! -e oops ]]
	equal "$(<$MENU)" "mine ${RESERVED//0x8000000/0x40000000}"
	[[ ! -e $SETTINGS ]]
}

@test "the script takes back what it did if the shutdown is refused" {
	mock_machine
	echo systemctl >failing
	exits 3 kexec_sh --yes
	equal "$(changes)" "kexec -s --load update-grub systemctl kexec kexec -s --unload update-grub"
	equal "$(<$MENU)" mine
}

@test "the script takes back what it did if it is interrupted, or the boot loader's tool fails" {
	mock_machine
	for signal in HUP INT TERM; do
		echo $signal >signal
		exits 3 kexec_sh --yes
		equal "$(changes) $(<$MENU)" "kexec -s --load update-grub kexec -s --unload update-grub mine"
		rm calls
	done
	echo update-grub >failing
	exits 3 kexec_sh --yes
	equal "$(changes)" "kexec -s --load update-grub kexec -s --unload"
	[[ ! -e $SETTINGS ]]
}

@test "the script does not mix its options with a Linux's own for ramoops" {
	mock_machine
	echo 'ro memmap=1M$0x9000000 ramoops.mem_address=0x9000000' >machine/proc/cmdline
	exits 0 kexec_sh --yes
	contains "$stderr" "options of its own"
	equal "$(changes)" "kexec -s --load systemctl kexec"
	lacks "$(<calls)" ramoops=
}

@test "the script uses grubby, sysvinit or neither, and with --serial-only no boot loader" {
	mock_machine
	exits 0 kexec_sh --yes --serial-only
	equal "$(changes)" "kexec -s --load systemctl kexec"
	rm -r calls bin/update-grub machine/run/systemd
	exits 0 kexec_sh --yes -c
	contains "$stderr" "no orderly shutdown"
	contains "$stderr" "${RESERVED//0x8000000/0x40000000}"
	equal "$(changes) $(<machine/proc/sysrq-trigger)" "kexec -c --load sync sleep 2 kexec --exec u"
	lacks "$(<calls)" ramoops=
	rm calls
	mock grubby runlevel shutdown
	install -D /dev/null machine/etc/init.d/kexec
	exits 0 kexec_sh --yes
	contains "$(changes)" "grubby --update-kernel=DEFAULT --args=${RESERVED//0x8000000/0x40000000} shutdown -r now"
	# Before any reboot, collect still finds the options.
	echo "echo 'args=\"ro $RESERVED\"'" >>bin/grubby
	exits 3 kexec_sh collect
	contains "$(changes)" "grubby --update-kernel=ALL --remove-args=$RESERVED"
}

# refuses MESSAGE
refuses() {
	exits 3 kexec_sh --yes
	contains "$stderr" "$1"
}

@test "the script names what is in its way" {
	mock_machine
	echo kexec >failing
	refuses "Linux refuses the image"
	equal "$(changes)" "kexec -s --load kexec -c --load"
	rm calls 'my folder/barepmu.cfg' && refuses "barepmu.cfg is missing"
	echo 1 >machine/proc/sys/kernel/kexec_load_disabled && refuses kexec_load_disabled
	echo 'none [integrity] confidentiality' >machine/sys/kernel/security/lockdown && refuses "locked down, as under Secure Boot"
	rm machine/sys/kernel/kexec_loaded && refuses "built without kexec"
	rm bin/kexec && refuses "install the package kexec-tools"
	program uname <<<'echo aarch64' && refuses "for x86-64, and this machine is aarch64"
	program id <<<'echo 1000' && refuses "only root"
	[[ ! -e calls ]]
}

@test "collect gives the memory back, never starts ramoops in Linux's own, and takes no old log from systemd" {
	local archived=machine/var/lib/systemd/pstore/console-ramoops-0
	mock_machine
	exits 0 kexec_sh --yes
	rm calls
	exits 3 kexec_sh collect
	contains "$stderr" "without memory reserved"
	equal "$(xargs <calls) $(<$MENU)" "update-grub mine"
	echo "ro $RESERVED" >machine/proc/cmdline
	exits 3 kexec_sh collect
	contains "$stderr" "ramoops did not start"
	mkdir -p machine/sys/bus/platform/drivers/ramoops/ramoops "${archived%/*}"
	echo 'barepmu start' >$archived
	touch -d '1 hour ago' $archived
	exits 3 kexec_sh collect
	contains "$stderr" "the firmware cleared the memory"
	touch $archived
	exits 0 kexec_sh collect
	contains "$stderr" "no end line"
	cmp "$output" $archived
}
