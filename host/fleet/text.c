#include <string.h>

#include "host/fleet/fleet.h"
#include "lib/text.h"

#define WORD_WIDTH 7
/* A title takes two lines, and a unit the third. */
#define HEADER_LINES 3
/* A longer name pushes only its own row out of line. */
#define COLUMN_WIDTH_MAX 40

void fleet_put_heading(const struct terminal *terminal, struct fleet *fleet, const char *summary)
{
	const struct pairs identity = fleet_identity(fleet);
	unsigned shown = 0;

	put_after_status(terminal, fleet_verdict(fleet), fleet_verdict_word(fleet),
			 arena_print(&fleet->arena, ": %s%s", summary,
				     run_is_simulated(fleet->shared) ? ", on a simulated PMU" : ""));
	put_wrapped(terminal, 0, "%s", fleet_provenance(fleet));
	for_each_item(pair, identity) {
		fputs(*pair->value && !shown++ ? "\n" : "", terminal->out);
		put_field(terminal, 0, 11, pair->key, pair->value);
	}
}

static void put_trait(const struct terminal *terminal, const struct trait *trait, const char *detail)
{
	put_with_status(terminal, 4, WORD_WIDTH, trait->status, trait->word,
			arena_join(terminal->arena, trait->subject, ": ", detail));
}

static void put_traits(const struct terminal *terminal, struct traits findings)
{
	for_each_item(trait, findings)
		put_trait(terminal, trait, trait->detail);
}

static const char *header_cell(struct fleet *fleet, const struct column *column, unsigned line)
{
	const size_t first = text_until(column->title, ' ');

	if (line == HEADER_LINES - 1)
		return unit_in_short(column->unit);
	if (line)
		return column->title + first + (column->title[first] != 0);
	return arena_copy(&fleet->arena, column->title, first);
}

static int width_of(const char *text)
{
	return (int)g_utf8_strlen(text, -1);
}

/* Without a member, it puts a line of the header. Blanks are put only before more text. */
static void put_row(const struct terminal *terminal, struct fleet *fleet, const int *widths,
		    const struct member *member, unsigned line)
{
	int blanks = 2;
	bool empty = true;

	for_each_item(column, fleet->columns) {
		if (!widths[column - fleet->columns.items])
			continue;
		const char *cell = member ? fleet_cell(fleet, member, column) : header_cell(fleet, column, line);
		const bool is_figure = column->kind == COLUMN_FIGURE;
		const bool is_odd = member && is_figure && member->figures[column->headline].odd;
		const int spare = MAX(widths[column - fleet->columns.items] - width_of(cell), 0);

		blanks += is_figure ? spare : 0;
		if (*cell) {
			fprintf(terminal->out, "%*s", blanks, "");
			blanks = 0;
			empty = false;
		}
		if (member && column->kind == COLUMN_VERDICT)
			put_status(terminal, member->verdict, 0, cell);
		else
			fprintf(terminal->out, "%s%s", cell, is_odd ? "*" : "");
		blanks += (is_figure ? 0 : spare) + 2 - is_odd;
	}
	fputs(empty ? "" : "\n", terminal->out);
}

/* A terminal does without the last columns, but for the one that tells which logs are simulated. Returns how many. */
static size_t drop_columns(const struct terminal *terminal, struct fleet *fleet, int *widths)
{
	size_t dropped = 0;
	int total = 1;

	for (size_t i = 0; i < fleet->columns.count; i++)
		total += 2 + widths[i];
	for (size_t i = fleet->columns.count - 1;
	     total > terminal->width && fleet->columns.items[i].kind != COLUMN_VERDICT; i--) {
		if (!g_strcmp0(fleet->columns.items[i].key, "environment"))
			continue;
		dropped++;
		total -= 2 + widths[i];
		widths[i] = 0;
	}
	return dropped;
}

static void put_table(const struct terminal *terminal, struct fleet *fleet)
{
	int *widths = arena_allocate(&fleet->arena, fleet->columns.count * sizeof(int));

	for_each_item(column, fleet->columns) {
		int *width = &widths[column - fleet->columns.items];

		for (unsigned line = 0; line < HEADER_LINES; line++)
			*width = MAX(*width, width_of(header_cell(fleet, column, line)));
		for_each_item(member, fleet->members)
			*width = MAX(*width, MIN(width_of(fleet_cell(fleet, member, column)), COLUMN_WIDTH_MAX));
	}
	const size_t dropped =
		terminal->width_is_known && !fleet->options->all ? drop_columns(terminal, fleet, widths) : 0;

	fputc('\n', terminal->out);
	for (unsigned line = 0; line < HEADER_LINES; line++)
		put_row(terminal, fleet, widths, NULL, line);
	for_each_item(group, fleet->groups) {
		put_heading(terminal, fleet_group_title(fleet, group));
		fputc('\n', terminal->out);
		for_each_item(member, group->members)
			put_row(terminal, fleet, widths, *member, 0);
		put_traits(terminal, fleet_findings(fleet, group));
	}
	if (dropped)
		put_wrapped(terminal, 0, "(--all shows %zu more column%s)", dropped, plural(dropped));
}

static void put_noise(const struct terminal *terminal, struct fleet *fleet)
{
	bool titled = false;

	for_each_pointer(struct trait, trait, fleet->traits) {
		if (!trait->noise || fleet_shares(fleet, trait))
			continue;
		if (!titled)
			put_heading(terminal, "Here and there, as noise can have it\n");
		titled = true;
		put_trait(terminal, trait, fleet_holders(fleet, trait));
	}
}

void fleet_write_text(FILE *out, struct fleet *fleet)
{
	const struct terminal terminal = terminal_open(out, &fleet->arena);
	struct traits shared = fleet_findings(fleet, NULL);

	fleet_put_heading(&terminal, fleet, fleet_tally(fleet));
	put_table(&terminal, fleet);
	if (shared.count)
		put_heading(&terminal, fleet->whole == fleet->members.count ? "In all logs\n" : "In all whole logs\n");
	put_traits(&terminal, shared);
	put_noise(&terminal, fleet);
	fputc('\n', out);
	put_wrapped(&terminal, 0,
		    "Figures are medians; * marks one that stands out among machines with the same CPU. "
		    "'barepmu report LOG' tells more of one log.");
}
