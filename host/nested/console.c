#include "host/nested/console.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "host/command.h"
#include "host/nested/job.h"
#include "host/support/process.h"
#include "lib/format.h"
#include "lib/text.h"

#define LONGEST_TRACE 100

enum gravity {
	GRAVITY_NOTICE,	 /* a healthy host may say so too */
	GRAVITY_WARNING, /* Linux survives it */
	GRAVITY_DEATH,
	GRAVITY_HALT, /* a death so early that no reset will follow */
};

/* How Linux begins each report of its own failure. */
static const struct alarm {
	const char *start, *what;
	enum gravity gravity;
} alarms[] = {
	{"Kernel panic", "panicked", GRAVITY_DEATH},
	{"---[ end Kernel panic", "panicked", GRAVITY_HALT},
	{"PANIC: early exception", "panicked", GRAVITY_HALT},
	{" -- System halted", "could not unpack itself", GRAVITY_HALT},
	{"Oops", "had an oops", GRAVITY_DEATH},
	{"Unable to handle kernel", "had an oops", GRAVITY_DEATH},
	{"Internal error: ", "had an oops", GRAVITY_DEATH},
	{"general protection fault", "had an oops", GRAVITY_DEATH},
	{"kernel BUG at", "had an oops", GRAVITY_DEATH},
	{"BUG: ", "reported a bug", GRAVITY_WARNING},
	{"UBSAN: ", "reported a bug", GRAVITY_WARNING},
	{"watchdog: BUG: ", "stalled", GRAVITY_WARNING},
	{"rcu: INFO: ", "stalled", GRAVITY_WARNING},
	{"INFO: task ", "stalled", GRAVITY_WARNING},
	{"WARNING: ", "warned", GRAVITY_WARNING},
	{"unchecked MSR access error", "warned", GRAVITY_WARNING},
	{"Uhhuh. NMI received", "", GRAVITY_NOTICE},
};

static void note_trouble(struct host_console *console, enum boot_end end, const char *what, const char *detail)
{
	if (console->trouble.end != BOOT_EXITED)
		return;
	console->trouble.end = end;
	format(console->trouble.why, sizeof(console->trouble.why), "%s%s", what, detail);
}

/* A warning from before the guest's start is none of its doing, and so is only shown. */
static void hear_alarm(struct host_console *console, const struct alarm *alarm, const char *line)
{
	/* A source's path may lie in the user's own tree. */
	const char *path = strstr(line, " /"), *name = path ? memrchr(path, '/', text_until(path + 1, ' ') + 1) : NULL;
	char what[sizeof(console->trouble.why)];

	console->trace_left = LONGEST_TRACE;
	format(what, sizeof(what), "the host's kernel %s: %.*s", alarm->what, path ? (int)(path + 1 - line) : 0, line);
	console->halted |= alarm->gravity == GRAVITY_HALT;
	if (alarm->gravity >= (console->guest_started ? GRAVITY_WARNING : GRAVITY_DEATH))
		note_trouble(console, BOOT_HOST_ERROR, what, name ? name + 1 : line);
}

static void hear_kernel(struct host_console *console, const char *line)
{
	const char *stamp_end = *line == '[' ? strstr(line, "] ") : NULL, *text = stamp_end ? stamp_end + 2 : line;

	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++)
		if (text_after(text, alarms[i].start))
			hear_alarm(console, &alarms[i], text);
	/* Linux goes on all the same, and the run would test something else than was asked. */
	if (strstr(text, ": unknown parameter '") || text_after(text, "Malformed early option") ||
	    (strstr(text, "to set sysctl parameter") && !strstr(text, HOST_SYSCTL)))
		note_trouble(console, BOOT_REFUSED, "--host-append: the host's kernel says: ", text);
	if (console->verbose || console->trace_left)
		complain("host: %s", line);
	console->trace_left = console->trace_left && !text_after(text, "---[ end") ? console->trace_left - 1 : 0;
	format(console->last_line, sizeof(console->last_line), "%s", text);
}

static void hear_line(struct host_console *console, const char *line)
{
	const char *rest;

	if (text_equal(line, JOB_SAYS_STARTING))
		console->guest_started = true;
	else if (text_equal(line, JOB_SAYS_ENDED))
		console->guest_ended = true;
	else if ((rest = text_after(line, JOB_SAYS_FAILED)))
		note_trouble(console, BOOT_HOST_ERROR, "in the host, ", rest);
	else if ((rest = text_after(line, JOB_SAYS_REFUSED)))
		note_trouble(console, BOOT_REFUSED, "", rest);
	else if ((rest = text_after(line, "barepmu: ")))
		complain("host: %s", rest);
	else
		hear_kernel(console, line);
}

static void feed(struct host_console *console, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '\n' && *console->line)
			hear_line(console, console->line);
		if (bytes[i] == '\n')
			*console->line = '\0';
		else if (bytes[i] != '\r')
			format_append(console->line, sizeof(console->line), "%c", bytes[i]);
	}
}

static bool listen_to_host(struct side_console *port)
{
	struct host_console *console = (struct host_console *)port;
	char bytes[4096];

	for (ssize_t got; (got = recv(port->ours, bytes, sizeof(bytes), MSG_DONTWAIT)) > 0;)
		feed(console, bytes, (size_t)got);
	return console->trouble.end != BOOT_REFUSED && !console->halted;
}

bool host_console_open(struct host_console *console, bool verbose)
{
	int ends[2];

	if (!socket_for_child(ends))
		return false;
	*console = (struct host_console){.port = {ends[0], ends[1], listen_to_host}, .verbose = verbose};
	return true;
}

void host_console_close(struct host_console *console, struct boot_outcome *outcome)
{
	listen_to_host(&console->port);
	close(console->port.ours);
	close(console->port.theirs);
	if (console->trouble.end != BOOT_EXITED) {
		*outcome = console->trouble;
	} else if (outcome->end == BOOT_EXITED && !console->guest_started) {
		outcome->end = BOOT_HOST_ERROR;
		format(outcome->why, sizeof(outcome->why), "the host reset before it started the guest%s%s",
		       *console->last_line ? "; its last line was: " : ", and printed nothing", console->last_line);
	} else if (outcome->end == BOOT_EXITED && !console->guest_ended) {
		format(outcome->why, sizeof(outcome->why), "the host reset, as it does after a triple fault");
	}
}
