#include "host/log/reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "host/command.h"
#include "host/log/boot.h"
#include "host/log/choose.h"
#include "lib/format.h"

/* Plain spaces overwrite the line of progress, so that it works on any terminal. */
#define PROGRESS_WIDTH 60

struct log_reader {
	struct frame_finder finder;
	struct boot boot;
	struct chooser chooser;
	enum progress progress;
	bool progress_drawn;
	unsigned boots, taken, finished, begun, failures;
	char running[RECORD_MAX];
};

static void draw_progress(struct log_reader *reader)
{
	char text[PROGRESS_WIDTH + 1];

	if (reader->progress == PROGRESS_NONE || !isatty(STDERR_FILENO))
		return;
	format(text, sizeof(text), "[%u] %s", reader->begun, reader->running);
	if (reader->failures)
		format_append(text, sizeof(text), " (%u failed so far)", reader->failures);
	fprintf(stderr, "%-*s\r", PROGRESS_WIDTH, text);
	reader->progress_drawn = true;
}

static void erase_progress(struct log_reader *reader)
{
	if (reader->progress_drawn)
		fprintf(stderr, "%*s\r", PROGRESS_WIDTH, "");
	reader->progress_drawn = false;
}

static bool has_finished(const struct boot *boot)
{
	return boot->end && boot->length && boot->slots[0].body;
}

static void close_boot(struct log_reader *reader, const char *why)
{
	reader->finished += has_finished(&reader->boot);
	if (reader->boot.room || reader->boot.too_large || why) {
		chooser_add(&reader->chooser, boot_to_run(&reader->boot, why, chooser_room(&reader->chooser)));
		reader->taken++;
	}
	reader->boots++;
	reader->begun = 0;
	reader->running[0] = 0;
	erase_progress(reader);
}

static void follow(struct log_reader *reader, const struct fields *fields)
{
	enum status status;

	if (!strcmp(fields->kind, "begin")) {
		read_count(fields_key(fields, "n"), &reader->begun);
		snprintf(reader->running, sizeof(reader->running), "%s", fields_value(fields, 0));
		draw_progress(reader);
	} else if (!strcmp(fields->kind, "result") && status_from_name(fields_value(fields, 2), &status)) {
		reader->running[0] = 0;
		reader->failures += status >= STATUS_FAIL;
		if (reader->progress == PROGRESS_ALWAYS && !isatty(STDERR_FILENO))
			fprintf(stderr, "[%u] %s: %s\n", reader->begun, fields_value(fields, 0), status_name(status));
	} else if (fields_are_boundary(fields, "end")) {
		erase_progress(reader);
	}
}

static void take_frame(void *context, const struct frame *frame)
{
	struct log_reader *reader = context;
	char body[RECORD_MAX + 1];
	struct fields fields;

	memcpy(body, frame->body, frame->length);
	body[frame->length] = 0;
	fields_split(&fields, body);
	if (!boot_accepts(&reader->boot, frame, &fields)) {
		struct boot next = {0};

		boot_hand_over(&reader->boot, &next, frame->sequence);
		close_boot(reader, NULL);
		reader->boot = next;
	}
	if (boot_store(&reader->boot, frame, &fields))
		follow(reader, &fields);
}

static void take_broken(void *context, u32 sequence)
{
	boot_note_broken(&((struct log_reader *)context)->boot, sequence);
}

struct log_reader *log_reader_new(enum progress progress, struct boot_choice choice)
{
	struct log_reader *reader = g_malloc0(sizeof(*reader));

	reader->finder.found = take_frame;
	reader->finder.broken = take_broken;
	reader->finder.context = reader;
	reader->chooser.choice = choice;
	reader->progress = progress;
	return reader;
}

void log_reader_feed(struct log_reader *reader, const void *bytes, size_t size)
{
	frames_feed(&reader->finder, bytes, size);
}

struct boot_state log_reader_state(const struct log_reader *reader)
{
	const struct boot *boot = &reader->boot;

	return (struct boot_state){
		.started = boot->stored,
		.ended = boot->end,
		.whole = boot->end && boot->stored == boot->end,
		.earlier_boots = reader->boots,
		.finished = reader->finished + has_finished(boot),
		.begun = reader->begun,
		.running = *reader->running ? reader->running : NULL,
	};
}

void log_reader_end_boot(struct log_reader *reader, const char *why)
{
	frames_flush(&reader->finder);
	close_boot(reader, why);
}

struct run *log_reader_finish(struct log_reader *reader)
{
	log_reader_end_boot(reader, NULL);
	struct run *run = chooser_finish(&reader->chooser);

	g_free(reader);
	return run;
}

static const char *hint_from_magic(const char *start, size_t size)
{
	static const char *const archives[] = {"PK\3\4", "\3757zX", "\x28\xb5\x2f\xfd", "BZh"};

	for (size_t i = 0; i < ARRAY_SIZE(archives); i++)
		if (size >= strlen(archives[i]) && !memcmp(start, archives[i], strlen(archives[i])))
			return "it is compressed, and not by gzip; unpack it first";
	return "give a serial capture or the file that --log wrote, not a report";
}

/* zlib passes on a file that is not gzipped as it is. Returns what went wrong, or NULL. */
static const char *feed_file(struct log_reader *reader, const char *path, const char **hint)
{
	gzFile file = strcmp(path, "-") ? gzopen(path, "rbe") : gzdopen(dup(STDIN_FILENO), "rb");
	char buffer[1 << 16];
	int size, cause;

	if (!file)
		return strerror(errno);
	/* From zlib 1.3.2, each read forgets that the one before it found the data cut short. */
	do {
		size = gzread(file, buffer, sizeof(buffer));
		gzerror(file, &cause);
		if (size <= 0)
			break;
		*hint = *hint ? *hint : hint_from_magic(buffer, (size_t)size);
		log_reader_feed(reader, buffer, (size_t)size);
	} while (cause == Z_OK);
	const char *trouble = cause == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short";

	gzclose(file);
	return cause == Z_OK ? NULL : trouble;
}

/* Returns NULL, or after a complaint a run that says what is wrong. */
static struct run *read_one(struct log_reader *reader, const char *path, const char *name)
{
	const char *hint = NULL;
	const unsigned before = reader->taken;
	const char *trouble = feed_file(reader, path, &hint);

	log_reader_end_boot(reader, NULL);
	if (!trouble && reader->taken != before)
		return NULL;

	struct run *run = run_new();
	const char *why = trouble ? trouble : hint ? hint : "it is empty";

	complain(trouble ? "cannot read %s: %s" : "%s holds no barepmu log: %s", name, why);
	run_say(run, &run->problems, trouble ? "Cannot be read: %s." : "No barepmu log: %s.", why);
	run_judge(run);
	run->unreadable = true;
	return run;
}

struct run *log_read_files(char *const *paths, size_t count, struct boot_choice choice)
{
	struct log_reader *reader = log_reader_new(PROGRESS_NONE, choice);
	struct run *failed = NULL;
	const char *first = NULL;

	for (size_t i = 0; i < count && !failed; i++) {
		const char *name = strcmp(paths[i], "-") ? paths[i] : "standard input";

		first = i ? first : name;
		failed = read_one(reader, paths[i], name);
	}
	struct run *run = log_reader_finish(reader);

	if (failed) {
		run_free(run);
		run = failed;
	}
	run_set_source(run, first ? first : "");
	return run;
}

void complain_of(const struct run *run, const struct texts *texts)
{
	for_each_item(text, *texts)
		complain("%s%s%s", run->source, *run->source ? ": " : "", *text);
}
