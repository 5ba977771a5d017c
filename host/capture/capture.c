/* barepmu capture: listens to a machine that someone else boots. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "host/capture/source.h"
#include "host/command.h"
#include "host/log/reader.h"
#include "host/log/saver.h"
#include "host/report/present.h"
#include "host/run/private.h"

#define DEFAULT_TIMEOUT_S 900
#define DEFAULT_LINGER_S 15
#define SECONDS_MAX (30 * 24 * 3600)
/* The end record is complete two bytes before its line is. */
#define LINE_END_PATIENCE_MS 250
/* A boot that is whole this soon after the first byte may be history that a console server replays. */
#define REPLAY_MS 3000

struct capture {
	struct save_options save;
	u64 baud, timeout, linger, repeat;
	struct source source;
	struct log_reader *reader;
	struct log_saver *saver;
	u64 received, first_heard;
	bool source_ended;
};

/* Waits for bytes, and saves and reads them. Returns 0 at the deadline and at the end of the source. */
static size_t receive(struct capture *capture, char *buffer, size_t size, u64 deadline)
{
	struct pollfd watched = {.fd = capture->source.descriptor, .events = POLLIN};
	ssize_t got = 0;

	while (got <= 0 && !capture->source_ended && ms_until(deadline)) {
		if (poll(&watched, 1, ms_until(deadline)) <= 0)
			continue;
		got = read(watched.fd, buffer, size);
		capture->source_ended = !got || (got < 0 && errno != EAGAIN && errno != EINTR);
	}
	size = (size_t)MAX(got, 0);
	capture->first_heard = capture->received ? capture->first_heard : now_ms();
	capture->received += size;
	log_saver_feed(capture->saver, buffer, size);
	log_reader_feed(capture->reader, buffer, size);
	return size;
}

/* How long to listen on after a whole boot, for the rest of its last line or for a later boot. */
static u64 patience_after_boot(const struct capture *capture, bool line_ended)
{
	if (capture->source.is_file)
		return SECONDS_MAX * 1000ULL;
	if (now_ms() < capture->first_heard + REPLAY_MS && capture->linger) {
		complain("a whole boot came at once, as replayed history does. Listening up to %llu s for another.",
			 capture->linger);
		return capture->linger * 1000;
	}
	return line_ended ? 0 : LINE_END_PATIENCE_MS;
}

static void listen_to_machine(struct capture *capture)
{
	const u64 deadline = capture->timeout ? now_ms() + capture->timeout * 1000 : ~0ULL;
	struct boot_state before = {0};
	char buffer[1 << 16];

	for (u64 until = deadline, size; (size = receive(capture, buffer, sizeof(buffer), until));) {
		struct boot_state state = log_reader_state(capture->reader);
		bool same_boot = state.earlier_boots == before.earlier_boots;

		if (capture->repeat > 1 && state.finished < capture->repeat)
			until = deadline;
		else if (!state.whole)
			until = state.ended ? now_ms() + capture->linger * 1000 : deadline;
		else if (!before.whole || !same_boot)
			until = now_ms() + patience_after_boot(capture, buffer[size - 1] == '\n');
		until = MIN(until, deadline);
		if (state.ended && !state.whole && !(before.ended && same_boot) && capture->linger && until != deadline)
			complain("the run has ended, but records are missing. Listening for a reprint until the line "
				 "has been quiet for %llu s.",
				 capture->linger);
		before = state;
	}
}

static char *explain_end(const struct capture *capture, int command_status)
{
	const char *name = public_name(capture->source.name), *hint = "";

	if (!log_reader_state(capture->reader).started)
		hint = capture->received
			       ? "; what arrived is no barepmu log, so check the baud rate and what was booted"
			       : "; not one byte arrived, so check the cable and the kernel's console= option";
	if (!capture->source_ended)
		return g_strdup_printf("the time-out of %llu s ran out%s", capture->timeout, hint);
	if (command_status)
		return g_strdup_printf("%s ended with status %d", name, command_status);
	return g_strdup_printf("the connection to %s closed%s", name, hint);
}

static bool open_source(struct capture *capture, GPtrArray *devices, GPtrArray *command)
{
	if (devices->len + (command->len > 0) != 1)
		complain("capture needs one source: a device, - for standard input, or -- and a command");
	else if (command->len && capture->baud)
		complain("--baud needs a serial device, not a command");
	else if (command->len)
		return source_open_command(&capture->source, strings_vector(command));
	else
		return source_open_device(&capture->source, devices->pdata[0], capture->baud);
	return false;
}

static bool open_log(struct capture *capture, GPtrArray *devices, const struct report_options *options)
{
	g_autoptr(GPtrArray) inputs = strings_new();

	strings_add_all(inputs, devices);
	report_add_inputs(options, inputs);
	capture->saver = log_saver_open(&capture->save, inputs);
	return capture->saver;
}

static int capture_and_report(struct capture *capture, struct report_options *options)
{
	complain("listening to %s", capture->source.name);
	capture->reader = log_reader_new(PROGRESS_ALWAYS, report_boot_choice(options));
	listen_to_machine(capture);
	g_autofree char *why = explain_end(capture, source_close(&capture->source));

	log_reader_end_boot(capture->reader, why);
	struct run *run = log_reader_finish(capture->reader);

	if (run->boot_count && run->pooled < capture->repeat) {
		run->ended = false;
		run_say(run, &run->problems, "Incomplete run: only %u of the %llu boots came.", run->pooled,
			capture->repeat);
		run_judge(run);
	}
	log_saver_close(capture->saver, run);
	return report_present(run, options);
}

static int capture_command(int argc, char **argv)
{
	struct capture capture = {.timeout = DEFAULT_TIMEOUT_S, .linger = DEFAULT_LINGER_S};
	struct report_options options = {0};
	g_autoptr(GPtrArray) devices = strings_new(), command = strings_new();
	const struct argument table[] = {
		REPORT_ARGUMENTS(&options),
		SAVE_ARGUMENTS(&capture.save),
		{"--repeat", .number = &capture.repeat, .least = 1, .most = SERIES_MAX},
		{"--baud", .number = &capture.baud, .least = 1, .most = ~0U},
		{"--timeout", .number = &capture.timeout, .most = SECONDS_MAX},
		{"--linger", .number = &capture.linger, .most = SECONDS_MAX},
		{0},
	};
	bool parsed = parse_arguments(argc, argv, table, devices, command);

	options.pool = capture.repeat > 1;

	int status = parsed ? report_prepare(&options) : EXIT_BAD_INPUT;

	if (!status && !open_log(&capture, devices, &options)) {
		status = EXIT_BAD_INPUT;
	} else if (!status && !open_source(&capture, devices, command)) {
		log_saver_close(capture.saver, NULL);
		status = EXIT_BAD_INPUT;
	} else if (!status) {
		status = capture_and_report(&capture, &options);
	}
	report_release(&options);
	return status;
}

COMMAND("capture", "[OPTION]... DEVICE | - | -- COMMAND...", "read a machine's console until its run ends, and report",
	SAVE_HELP
	"  --baud N         the serial device's rate (default 115200)\n"
	"  --repeat N       listen for N boots, and pool them, as those of the baseline\n"
	"  --timeout S      give up this many seconds after the start (default 900; 0 for never)\n"
	"  --linger S       wait this long for a reprint of missing records, or for the boot after replayed history\n"
	"                   (default 15)\n" REPORT_HELP,
	capture_command);
