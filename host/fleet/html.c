#include "host/report/html.h"
#include "host/fleet/fleet.h"

void fleet_html_heading(FILE *out, struct fleet *fleet, const char *title, const char *summary)
{
	const struct pairs identity = fleet_identity(fleet);

	html_open(out, title, fleet_verdict_word(fleet), run_machine(fleet->shared, "cpu"));
	markup(out, "<section class=\"card split %s\"><div><p class=\"verdict\">%s</p><p>%s</p>\n",
	       status_name(fleet_verdict(fleet)), fleet_verdict_word(fleet), summary);
	markup(out, "<p class=\"%s\">%s</p></div>\n<dl>",
	       run_is_simulated(fleet->shared) || !*run_machine(fleet->shared, "environment") ? "simulated" : "quiet",
	       fleet_provenance(fleet));
	for_each_item(pair, identity)
		html_put_term(out, pair->key, pair->value);
	fputs("</dl></section>\n", out);
}

/* What a failure means is said once, further down. */
static void put_traits(FILE *out, struct traits findings)
{
	for_each_item(trait, findings) {
		fputs("<span class=\"trait\">", out);
		if (*trait->word)
			html_put_badge(out, trait->status, trait->word);
		markup(out, " %s <small>%s</small></span>\n", trait->subject, trait->report ? "" : trait->detail);
	}
}

static void put_row(FILE *out, struct fleet *fleet, const struct member *member)
{
	fputs("<tr>", out);
	for_each_item(column, fleet->columns) {
		const char *cell = fleet_cell(fleet, member, column);

		if (column->kind == COLUMN_FIGURE) {
			markup(out, "<td class=\"number%s\">%s</td>",
			       member->figures[column->headline].odd ? " odd" : "", cell);
		} else if (column->kind == COLUMN_VERDICT) {
			fputs("<td>", out);
			html_put_badge(out, member->verdict, cell);
			fputs("</td>", out);
		} else {
			markup(out, column->kind == COLUMN_LOG ? "<th>%s</th>" : "<td>%s</td>", cell);
		}
	}
	for (const struct trust *trust = member->trust; trust < member->trust + TRUST_TOPICS; trust++)
		markup(out, "<td class=\"answer %s\">%s</td>", status_name(trust->status), trust->answer);
	fputs("</tr>\n", out);
}

static void put_group(FILE *out, struct fleet *fleet, const struct fleet_group *group)
{
	markup(out, "<tr class=\"group\"><td colspan=\"%zu\"><div><b>%s</b>\n", fleet->columns.count + TRUST_TOPICS,
	       fleet_group_title(fleet, group));
	put_traits(out, fleet_findings(fleet, group));
	fputs("</div></td></tr>\n", out);
	for_each_item(member, group->members)
		put_row(out, fleet, *member);
}

void fleet_html_table(FILE *out, struct fleet *fleet)
{
	fputs("<div class=\"scroll\"><table class=\"fleet\"><thead><tr>", out);
	for_each_item(column, fleet->columns)
		markup(out, "<th class=\"%s\">%s<br><small>%s</small></th>", *column->unit ? "number" : "",
		       column->title, column->unit);
	for (unsigned topic = 0; topic < TRUST_TOPICS; topic++)
		markup(out, "<th>%s<br><small>trusted?</small></th>", fleet->members.items->trust[topic].title);
	fputs("</tr></thead><tbody>\n", out);
	for_each_item(group, fleet->groups)
		put_group(out, fleet, group);
	if (!fleet->groups.count)
		for_each_item(member, fleet->members)
			put_row(out, fleet, member);
	html_close_table(out);
}

/* Each is shown once, as the first log that has it tells it. */
static void put_details(FILE *out, struct fleet *fleet)
{
	bool titled = false;

	for (enum status status = STATUS_ERROR; status > STATUS_PASS; status--) {
		for_each_pointer(struct trait, trait, fleet->traits) {
			if (!trait->report || trait->status != status)
				continue;
			const char *where = arena_print(&fleet->arena, "in %s", fleet_holders(fleet, trait));

			if (trait->members.count > 1)
				where = arena_print(&fleet->arena, "%s; as %s has it", where,
						    trait->report->run->label + fleet->folder);
			fputs(titled ? "" : "<h2 id=\"findings\">Failures and warnings</h2>\n", out);
			titled = true;
			html_put_finding(out, trait->report, trait->experiment, where);
		}
	}
}

static void put_notes(FILE *out, struct fleet *fleet)
{
	g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_item(member, fleet->members)
		for_each_item(note, member->report->run->notes)
			if (g_hash_table_add(said, (char *)*note))
				markup(out, "<p><b>Note</b> <small>first in %s</small> %s</p>\n",
				       fleet_label(fleet, member), *note);
}

void fleet_write_html(FILE *out, struct fleet *fleet)
{
	struct traits shared = fleet_findings(fleet, NULL);
	LIST(struct report) reports = {0};

	for_each_item(member, fleet->members)
		if (member->report)
			*list_add(&fleet->arena, &reports) = *member->report;
	fleet_html_heading(out, fleet, "report", fleet_tally(fleet));
	fputs("<p class=\"quiet\">Logs with the same verdicts stand together, the fewest first. Figures are medians; "
	      "<span class=\"odd\">this</span> marks one that stands out among machines with the same CPU.</p>\n",
	      out);
	fleet_html_table(out, fleet);
	if (shared.count)
		markup(out, "<h2 id=\"shared\">In all %slogs</h2>\n",
		       fleet->whole == fleet->members.count ? "" : "whole ");
	put_traits(out, shared);
	if (reports.count) {
		struct page page = html_page_new(out, reports.items, reports.count);

		put_notes(out, fleet);
		html_put_histograms(&page);
		put_details(out, fleet);
		html_put_tables(&page);
		html_page_free(&page);
	} else {
		put_details(out, fleet);
	}
	html_close(out);
}
