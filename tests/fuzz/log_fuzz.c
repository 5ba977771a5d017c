/*
 * Feeds the log reader, then every format, the comparison, a fleet and a trend. A fuzzer cannot guess a CRC, so each
 * input is read twice: as it is, and with each of its lines framed anew as a valid record.
 */
#include <stdlib.h>
#include <string.h>

#include "host/log/reader.h"
#include "host/trend/trend.h"
#include "lib/record.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct run *read_as_it_is(const u8 *data, size_t size)
{
	struct log_reader *reader = log_reader_new(PROGRESS_NONE, (struct boot_choice){0});

	log_reader_feed(reader, data, size);
	return log_reader_finish(reader);
}

static struct run *read_reframed(const u8 *data, size_t size)
{
	struct log_reader *reader = log_reader_new(PROGRESS_NONE, (struct boot_choice){0});
	struct record_stream stream = {0};
	char body[RECORD_MAX - 40];
	struct record record;
	size_t length = 0;

	/* In the seeds, a body is what starts with a space after a bar. */
	for (size_t i = 0; i < size; i++) {
		if (data[i] != '|') {
			if (length < sizeof(body) - 1)
				body[length++] = (char)data[i];
			continue;
		}
		if (length > 2 && body[0] == ' ') {
			body[length - 1] = 0;
			if (!strncmp(body, " barepmu start", strlen(" barepmu start")))
				stream = (struct record_stream){0};
			record_begin(&record, &stream, body + 1);
			record_finish(&record, &stream);
			log_reader_feed(reader, record.text, record.length);
		}
		length = 0;
	}
	return log_reader_finish(reader);
}

static void write_all_formats(const struct report *report)
{
	if (!__start_report_formats)
		abort();
	for_each_registered(report_formats, format) {
		char *text;
		size_t size;
		FILE *out = open_memstream(&text, &size);

		format->write(out, report);
		fclose(out);
		for (size_t i = 0; i < size; i++)
			if ((text[i] < ' ' || text[i] > '~') && text[i] != '\n' && text[i] != '\r')
				abort();
		if (!strcmp(format->name, "html") && strcasestr(text, "<script"))
			abort();
		free(text);
	}
}

/* It takes the runs over. A trend keeps a fleet, which is written too. */
static void write_series(struct run *const runs[2], bool all)
{
	static void (*const writers[])(FILE *, struct trend *) = {trend_write_text, trend_write_html,
								  trend_write_json, trend_write_csv,
								  trend_write_tap,  trend_write_junit};
	const struct report_options options = {.threshold = 10, .all = all, .changes_only = true};
	struct trend trend = trend_new(&options);
	FILE *out = fopen("/dev/null", "w");

	for (size_t i = 0; i < 2; i++) {
		struct report *report = report_make(runs[i], &options);

		if (!trend_add(&trend, report))
			report_free(report);
	}
	trend_finish(&trend);
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		writers[i](out, &trend);
	run_free(trend.fleet.shared);
	fleet_group(&trend.fleet);
	fleet_write_text(out, &trend.fleet);
	fleet_write_html(out, &trend.fleet);
	fclose(out);
	trend_free(&trend);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct run *raw = read_as_it_is(data, size), *reframed = read_reframed(data, size);
	struct arena arena = {0};
	const struct comparison *comparison = compare_runs(&arena, raw, reframed, 10, false);
	struct report report = report_alone(&(struct report){.arena = &arena, .all = size & 1}, reframed);

	if (!run_is_complete(raw) && raw->verdict != STATUS_ERROR)
		abort();
	report.comparison = size & 2 ? comparison : NULL;
	write_all_formats(&report);
	arena_free(&arena);
	write_series((struct run *[]){raw, reframed}, size & 1);
	return 0;
}
