#include "host/report/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "host/log/fields.h"
#include "host/report/figures.h"

/* A mail's lines should be no longer (RFC 5322, 2.1.1). */
#define MAIL_WIDTH 78
#define LEAST_WIDTH 50
#define MOST_WIDTH 120
#define LEAST_ROOM 16
#define CELL_WIDTH 6
#define BAR_LEVELS 8

static bool locale_is_utf8(void)
{
	static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *locale = getenv(variables[i]);

		if (locale && *locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}

/* 0 if it is not known. */
static unsigned width_of(FILE *out)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	unsigned width;

	if (columns && read_count(columns, &width) && width)
		return width;
	return ioctl(fileno(out), TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

struct terminal terminal_open(FILE *out, struct arena *arena)
{
	const char *no_colour = getenv("NO_COLOR"), *type = getenv("TERM");
	bool capable = isatty(fileno(out)) && !(type && !strcmp(type, "dumb"));
	unsigned width = width_of(out);

	return (struct terminal){
		.out = out,
		.arena = arena,
		.width = width ? (int)CLAMP(width, LEAST_WIDTH, MOST_WIDTH) : MAIL_WIDTH,
		.width_is_known = width,
		.colour = capable && !(no_colour && *no_colour),
		.unicode = capable && locale_is_utf8(),
	};
}

static void put_styled(const struct terminal *terminal, const char *style, const char *text)
{
	if (terminal->colour)
		fprintf(terminal->out, "\033[%sm%s\033[0m", style, text);
	else
		fputs(text, terminal->out);
}

void put_status(const struct terminal *terminal, enum status status, int width, const char *text)
{
	put_styled(terminal, (const char *[]){"2", "32", "33", "1;31", "1;35"}[status], text);
	fprintf(terminal->out, "%*s", MAX(width - (int)strlen(text), 0), "");
}

void put_heading(const struct terminal *terminal, const char *text)
{
	fputc('\n', terminal->out);
	put_styled(terminal, "1", text);
}

void put_hanging(const struct terminal *terminal, int column, int indent, const char *text)
{
	for (;; column = indent) {
		const size_t room = (size_t)MAX(terminal->width - column, LEAST_ROOM);

		if (strnlen(text, room + 1) <= room)
			break;
		const char *space = memrchr(text, ' ', room + 1);

		space = space ? space : strchr(text, ' ');
		if (!space)
			break;
		fprintf(terminal->out, "%.*s\n%*s", (int)(space - text), text, indent, "");
		text = space + 1;
	}
	fprintf(terminal->out, "%s\n", text);
}

void put_wrapped(const struct terminal *terminal, int column, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	g_autofree char *text = g_strdup_vprintf(pattern, arguments);
	va_end(arguments);
	put_hanging(terminal, column, column, text);
}

void put_after_status(const struct terminal *terminal, enum status status, const char *word, const char *text)
{
	put_status(terminal, status, 0, word);
	put_hanging(terminal, (int)strlen(word), 4, text);
}

void put_with_status(const struct terminal *terminal, int indent, int width, enum status status, const char *word,
		     const char *text)
{
	fprintf(terminal->out, "%*s", indent, "");
	put_status(terminal, status, width, word);
	put_hanging(terminal, indent + width, indent + width, text);
}

/* It is broken only before the first quote, where a space is sure to part two words. */
void put_command(const struct terminal *terminal, int column, const char *command)
{
	const size_t room = (size_t)MAX(terminal->width - column, LEAST_ROOM);

	for (const char *space; terminal->width_is_known && strlen(command) > room &&
				(space = memrchr(command, ' ', MIN(room - 1, strcspn(command, "'"))));
	     command = space + 1)
		fprintf(terminal->out, "%.*s \\\n%*s", (int)(space - command), command, column, "");
	fprintf(terminal->out, "%s\n", command);
}

void put_field(const struct terminal *terminal, int indent, int label_width, const char *label, const char *text)
{
	if (!*text)
		return;
	int column = fprintf(terminal->out, "%*s%-*s ", indent, "", label_width, label);

	put_hanging(terminal, column, MIN(column, terminal->width - LEAST_ROOM), text);
}

void put_list(const struct terminal *terminal, int indent, int label_width, const char *label, struct texts texts)
{
	for_each_item(text, texts) {
		int column =
			fprintf(terminal->out, "%*s%-*s ", indent, "", label_width, text == texts.items ? label : "");

		put_hanging(terminal, column, column + (texts.count > 1 ? 3 : 0), *text);
	}
}

static void put_histogram(const struct terminal *terminal, const struct metric *metric)
{
	static const char *const blocks[BAR_LEVELS] = {"\u2581", "\u2582", "\u2583", "\u2584",
						       "\u2585", "\u2586", "\u2587", "\u2588"};
	struct bin bins[HISTOGRAM_BINS] = {0};
	const u64 tallest = metric_spread_bins(metric, metric->span, bins);

	fputs("  [", terminal->out);
	for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
		size_t level = bins[i].count ? (size_t)((double)bins[i].count / (double)tallest * (BAR_LEVELS - 1)) : 0;

		if (bins[i].count && terminal->unicode)
			fputs(blocks[level], terminal->out);
		else
			fputc(bins[i].count ? "_.:-=+*#"[level] : ' ', terminal->out);
	}
	fputc(']', terminal->out);
}

/* A narrow terminal does without the histogram, and then without the spread. */
static bool has_room(const struct terminal *terminal, int cells, int more)
{
	return NAME_WIDTH + cells * (CELL_WIDTH + 1) + more <= terminal->width;
}

static bool shows_histogram(const struct terminal *terminal)
{
	return has_room(terminal, 5 + terminal->p99, HISTOGRAM_BINS + 4);
}

static void put_spread(const struct terminal *terminal, const char *min, const char *p99, const char *max)
{
	if (!has_room(terminal, 5 + terminal->p99, 0))
		return;
	fprintf(terminal->out, " %*s", CELL_WIDTH, min);
	if (terminal->p99)
		fprintf(terminal->out, " %*s", CELL_WIDTH, p99);
	fprintf(terminal->out, " %*s", CELL_WIDTH, max);
}

void put_metric_header(const struct terminal *terminal, const char *title)
{
	put_styled(terminal, "1", title);
	fprintf(terminal->out, "%*s %*s %*s %*s", MAX(NAME_WIDTH - (int)strlen(title), 0), "", CELL_WIDTH, "ticks",
		CELL_WIDTH, "cycles", CELL_WIDTH, "ns");
	put_spread(terminal, "min", "p99", "max");
	fputs(shows_histogram(terminal) ? "  histogram\n" : "\n", terminal->out);
}

/* A figure that is no time has its unit in place of the cycles and nanoseconds. */
void put_metric(const struct terminal *terminal, const char *name, const struct metric *metric)
{
	const struct summary *summary = &metric->summary;
	struct arena *arena = terminal->arena;

	if (strlen(name) > NAME_WIDTH - 2) {
		put_field(terminal, 1, 0, "", name);
		name = "";
	}
	fprintf(terminal->out, "  %-*s %*lld", NAME_WIDTH - 2, name, CELL_WIDTH, summary->median);
	if (metric_is_time(metric))
		fprintf(terminal->out, " %*s %*s", CELL_WIDTH,
			metric->has_cycles ? arena_print(arena, "%.0f", metric->cycles) : "-", CELL_WIDTH,
			metric->has_nanoseconds
				? arena_print(arena, "%.*f", metric->nanoseconds < 100, metric->nanoseconds)
				: "-");
	else
		fprintf(terminal->out, " %-*s", 2 * CELL_WIDTH + 1, metric->unit);
	put_spread(terminal, statistic_text(arena, metric->has_min, summary->min, "-"),
		   statistic_text(arena, metric->has_p99, summary->p99, "-"), arena_print(arena, "%lld", summary->max));
	if (shows_histogram(terminal))
		put_histogram(terminal, metric);
	fputc('\n', terminal->out);
}
