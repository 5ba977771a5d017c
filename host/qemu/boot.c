#include "host/qemu/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/command.h"
#include "host/qemu/vm.h"
#include "host/support/cleanup.h"
#include "lib/format.h"
#include "lib/text.h"

/* How long QEMU may take to end by itself once the guest is done. */
#define FAREWELL_MS 5000
#define GATHER_MICROSECONDS 2000

struct boot {
	const struct vm_config *config;
	const struct guest *guest;
	console_reader *reader;
	void *context;
	struct vm vm;
	u64 deadline, last_heard;
	bool heard, finished;
	struct boot_outcome outcome;
};

PRINTF_LIKE(3, 4) static void conclude(struct boot *boot, enum boot_end end, const char *pattern, ...)
{
	va_list arguments;

	boot->outcome.end = end;
	*boot->outcome.detail = '\0';
	va_start(arguments, pattern);
	format_list(boot->outcome.why, sizeof(boot->outcome.why), pattern, arguments);
	va_end(arguments);
}

/* Returns false at the end of the stream. */
static bool read_console(struct boot *boot)
{
	char bytes[16384];
	ssize_t got = read(boot->vm.process.output, bytes, sizeof(bytes));

	if (got <= 0)
		return false;
	boot->heard = true;
	boot->last_heard = now_ms();
	if (boot->reader(boot->context, bytes, (size_t)got) && !boot->finished) {
		boot->finished = true;
		boot->deadline = now_ms() + FAREWELL_MS;
	}
	/* QEMU writes each byte by itself, and to be woken for each would cost both of us more than the byte did. */
	if ((size_t)got < sizeof(bytes) && !boot->finished)
		g_usleep(GATHER_MICROSECONDS);
	return true;
}

static void blame_qemu(struct boot *boot, const struct vm *vm, const char *what)
{
	g_autofree char *complaint = vm_complaint(vm);

	if (complaint && strstr(complaint, "plugin"))
		conclude(boot, BOOT_QEMU_ERROR,
			 "this QEMU cannot load the simulator's TCG plugin; use a version from 7.2 to 11.1 that was "
			 "built with --enable-plugins, as Debian's is");
	else
		conclude(boot, BOOT_QEMU_ERROR, "%s", what);
	if (complaint)
		format(boot->outcome.detail, sizeof(boot->outcome.detail), ": %s", complaint);
}

static bool move_guest(struct boot *boot)
{
	struct pollfd console = {.fd = boot->vm.process.output, .events = POLLIN};
	struct vm next;

	if (!vm_migrate(&boot->vm, &next, boot->config, boot->guest)) {
		vm_stop(&next, 0);
		blame_qemu(boot, &next, "the migration failed");
		return false;
	}
	while (poll(&console, 1, 0) > 0 && read_console(boot))
		;
	vm_stop(&boot->vm, 0);
	boot->vm = next;
	boot->last_heard = now_ms();
	if (vm_welcome(&boot->vm))
		return true;
	blame_qemu(boot, &boot->vm, "the guest could not go on after its migration");
	return false;
}

static u64 silence_deadline(const struct boot *boot)
{
	return boot->config->silence ? boot->last_heard + boot->config->silence * 1000 : boot->deadline;
}

static bool within_limits(struct boot *boot)
{
	if (ms_until(boot->deadline) && ms_until(silence_deadline(boot)))
		return true;
	if (boot->finished)
		return false;
	if (!ms_until(boot->deadline))
		conclude(boot, BOOT_TIMED_OUT, "QEMU was stopped at the time limit of %llu s (--timeout)",
			 boot->config->timeout);
	else
		conclude(boot, BOOT_SILENT, "QEMU was stopped after %llu s of silence (--silence)",
			 boot->config->silence);
	return false;
}

/* Returns whether QEMU is ending by itself. */
static bool watch(struct boot *boot)
{
	struct vm *vm = &boot->vm;
	struct side_console *side = boot->guest->side_console;

	while (within_limits(boot)) {
		struct pollfd sources[] = {{vm->process.output, POLLIN, 0},
					   {vm->process.errors, POLLIN, 0},
					   {vm->monitor.socket, POLLIN, 0},
					   {side ? side->ours : -1, POLLIN, 0}};

		if (vm->monitor.panicked && boot->config->migrate) {
			if (!move_guest(boot))
				return false;
			continue;
		}
		poll(sources, ARRAY_SIZE(sources), ms_until(MIN(boot->deadline, silence_deadline(boot))));
		if (sources[0].revents && !read_console(boot))
			return true;
		if (sources[1].revents)
			vm_read_messages(vm);
		if (sources[2].revents)
			monitor_listen(&vm->monitor);
		if (side && sources[3].revents && !side->listen(side))
			return false;
	}
	return false;
}

/* A pipe needs no room on the disk. It holds the simulator's few lines until QEMU has ended. */
static int open_simulator_lines(void)
{
	const char *path = temp_path(SIMULATOR_LINES);
	int lines = mkfifo(path, 0600) && errno != EEXIST ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (lines < 0)
		complain("cannot make the pipe %s: %s", path, strerror(errno));
	return lines;
}

/* Returns whether the simulator said how the guest ended. */
static bool hear_simulator(struct boot *boot, int descriptor)
{
	char text[16384] = "";
	g_autoptr(GPtrArray) lines = strings_new();
	bool told = false;

	if (read(descriptor, text, sizeof(text) - 1) <= 0)
		return false;
	strings_add_split(lines, text, "\r\n");
	for_each_string(line, lines) {
		const char *refusal = text_after(line, "refused: ");
		const char *error = text_after(line, "error: ");
		const char *crash = text_after(line, "crash: ");

		told |= refusal || error || text_after(line, "stats: ");
		boot->outcome.crashed |= crash != NULL;
		if (refusal)
			conclude(boot, BOOT_REFUSED, "%s: %s", boot->config->target->name, refusal);
		else if (error)
			conclude(boot, BOOT_SIMULATOR_ERROR, "the simulator stopped: %s", error);
		else if (crash && boot->outcome.end == BOOT_EXITED)
			conclude(boot, BOOT_EXITED, "the machine reset after %s", crash);
		else if (boot->config->verbose)
			complain("simulator: %s", line);
	}
	return told;
}

/* The status that a guest gives through isa-debug-exit is odd, and comes with no message. */
static bool guest_chose_status(const struct boot *boot)
{
	g_autofree char *complaint = vm_complaint(&boot->vm);

	return boot->guest->foreign && boot->outcome.qemu_status % 2 && boot->outcome.qemu_status < 128 && !complaint;
}

/* At SIGTERM, SIGINT and SIGHUP QEMU gives the status 0, as it does when its guest resets (system/runstate.c). */
static void explain_exit(struct boot *boot)
{
	char what[64];

	format(what, sizeof(what), "QEMU ended with status %d", boot->outcome.qemu_status);
	if (boot->outcome.qemu_status && !guest_chose_status(boot))
		blame_qemu(boot, &boot->vm, what);
	else if (!boot->finished && strstr(boot->vm.messages, "terminating on signal"))
		blame_qemu(boot, &boot->vm, "QEMU was told to stop");
}

struct boot_outcome boot_machine(const struct vm_config *config, const struct guest *guest, console_reader *reader,
				 void *context)
{
	struct boot boot = {config, guest, reader, context, .last_heard = now_ms() + guest->seconds_to_start * 1000};
	bool simulated = config->target->platform->simulator;
	const char *cause = config->target->platform->reset_cause;
	int lines = simulated ? open_simulator_lines() : -1;

	if (simulated && lines < 0)
		return (struct boot_outcome){BOOT_QEMU_ERROR, .why = "QEMU did not start"};
	boot.deadline = now_ms() + config->timeout * 1000;
	conclude(&boot, BOOT_EXITED, "the machine reset or powered off%s%s", cause ? ", as it does after " : "",
		 cause ? cause : "");

	bool started = vm_start(&boot.vm, config, guest, NULL), exited = started && watch(&boot);

	boot.outcome.qemu_status = vm_stop(&boot.vm, exited || !started ? FAREWELL_MS : 0);
	if (!started)
		blame_qemu(&boot, &boot.vm, "QEMU did not start");
	else if (exited)
		explain_exit(&boot);

	bool guest_ended = simulated ? hear_simulator(&boot, lines) : boot.heard;

	if (boot.outcome.end == BOOT_EXITED && !boot.finished && !guest_ended)
		blame_qemu(&boot, &boot.vm,
			   boot.heard ? "QEMU ended while its guest was still running"
				      : "QEMU ended before its guest had printed anything");
	if (simulated)
		close(lines);
	return boot.outcome;
}
