#!/bin/busybox sh
# shellcheck shell=dash
# The first process of an arm64 nested host: it boots the guest on KVM, migrates it whenever it asks, and resets the
# host. Its lines that start with "init:" are those of job.h.

finish() {
	echo "init: $*"
	exec 3>&-
	reboot -f
}

# tell COMMAND [ARGUMENTS], in QEMU's machine protocol.
tell() { echo "{\"execute\": \"$1\", \"arguments\": {${2-}}}" >&4; }

# Fails if QEMU ends, refuses a command or gives up a migration before it says that.
await() {
	while read -r line <&5; do
		case $line in
		*"$1"*) return 0 ;;
		*'"error"'* | *'"failed"'*) echo "$line" >>/tmp/messages && return 1 ;;
		esac
	done
	return 1
}

complaint() { grep -v -m 1 warning: /tmp/messages; }

start_qemu() {
	qemu-system-aarch64 -append "$options" -S -qmp pipe:/tmp/monitor "$@" \
		0<>/tmp/keys >&3 2>/tmp/messages 5>/tmp/monitor.out &
	exec 5</tmp/monitor.out
	tell qmp_capabilities
	tell migrate-set-capabilities '"capabilities": [{"capability": "events", "state": true}]'
}

# The new machine's console gets the guest's proof that it has moved.
migrate() {
	tell migrate '"uri": "exec:cat >/tmp/state"'
	await '"completed"' || return
	tell quit
	wait
	start_qemu "$@" -incoming defer
	tell migrate-incoming '"uri": "exec:cat /tmp/state"'
	await '"completed"' && printf M >/tmp/keys
}

/bin/busybox mkdir -p /proc /dev /tmp
/bin/busybox mount -t proc proc /proc
mount -t devtmpfs devtmpfs /dev || finish "failed: /dev cannot be mounted: the kernel needs CONFIG_DEVTMPFS"
[ -c /dev/kvm ] || finish "failed: KVM did not start (--verbose shows the kernel's reason)"
ln -s busybox /bin/sh
mkfifo /tmp/monitor.in /tmp/monitor.out /tmp/keys
exec 3<>/dev/ttyS0 4<>/tmp/monitor.in
stty raw -echo <&3

# shellcheck source=/dev/null
. /job
vhe=$(dmesg | grep -c 'kvm.*: VHE')
options="host.kernel=$(uname -r) host.vhe=$vhe host.emulator=qemu $options"
echo "init: starting the guest"
start_qemu "$@"
while tell cont && await GUEST_PANICKED; do
	migrate "$@" || finish "failed: the migration failed: $(complaint)"
done
wait $! || finish "failed: QEMU ended with status $?: $(complaint)"
finish "the guest has ended"
