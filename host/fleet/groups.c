/* What the logs share, which of them agree, and whose costs stand out. */
#include <math.h>
#include <string.h>

#include "host/fleet/fleet.h"
#include "lib/allowances.h"

static bool has_identity(const struct member *member)
{
	return member->run->machine.count;
}

static void find_shared_keys(struct fleet *fleet)
{
	const struct member *first = NULL;

	for_each_item(member, fleet->members)
		if (has_identity(member) && (!first || (member->whole && !first->whole)))
			first = member;
	fleet->shared = run_new();
	if (!first)
		return;
	for_each_item(pair, first->run->machine) {
		bool shared = true;

		/* A damaged log may have lost the key. */
		for_each_item(member, fleet->members) {
			const char *value = run_machine(member->run, pair->key);

			shared &= !strcmp(value, pair->value) || (!*value && !member->whole);
		}
		if (shared)
			run_set_machine(fleet->shared, pair->key, pair->value);
	}
}

static void add_key_column(struct fleet *fleet, const char *title, const char *key)
{
	bool given = false;

	for_each_item(member, fleet->members)
		given |= *run_machine(member->run, key) != 0;
	if (given && !*run_machine(fleet->shared, key))
		*list_add(&fleet->arena, &fleet->columns) = (struct column){title, "", key, .kind = COLUMN_KEY};
}

void fleet_survey(struct fleet *fleet)
{
	const char *first = fleet->members.items->run->label;

	fleet->folder = strlen(first);
	for_each_item(member, fleet->members)
		while (fleet->folder &&
		       (first[fleet->folder - 1] != '/' || strncmp(first, member->run->label, fleet->folder) != 0))
			fleet->folder--;
	find_shared_keys(fleet);
	*list_add(&fleet->arena, &fleet->columns) = (struct column){"Log", "", .kind = COLUMN_LOG};
	add_key_column(fleet, "Name", "host.name");
	*list_add(&fleet->arena, &fleet->columns) = (struct column){"Verdict", "", .kind = COLUMN_VERDICT};
	for (unsigned i = 0; i < HEADLINES_MAX; i++)
		if (fleet->units[i])
			*list_add(&fleet->arena, &fleet->columns) = (struct column){
				suite_headline(i)->title, fleet->units[i], .kind = COLUMN_FIGURE, .headline = i};
	add_key_column(fleet, "Date", "date");
	add_key_column(fleet, "Environment", "environment");
	add_key_column(fleet, "CPU", "cpu");
}

/* It takes three to tell which one is odd. */
static void mark_odd_figures(struct fleet *fleet, const GPtrArray *peers, unsigned headline)
{
	g_autofree s64 *values = g_malloc0_n(peers->len, sizeof(s64));

	if (peers->len < 3)
		return;
	for (unsigned i = 0; i < peers->len; i++)
		values[i] = ((struct member *)peers->pdata[i])->figures[headline].median;
	const s64 usual = stats_median(values, peers->len);

	for (unsigned i = 0; i < peers->len; i++)
		values[i] = (s64)MIN(fabs((double)values[i] - (double)usual), 1e18);
	const double spread = ODD_COST_DEVIATIONS * (double)stats_median(values, peers->len);

	for_each_pointer(struct member, member, peers) {
		struct member_figure *figure = &member->figures[headline];
		double excess = (double)figure->median - (double)usual;

		figure->odd = fabs(excess) > MAX(spread, margin_at(figure->margin, (double)usual));
		if (!figure->odd)
			continue;
		g_autofree char *subject = g_strdup_printf(
			"%s is %s the %lld %s that is usual on this CPU", suite_headline(headline)->title,
			excess > 0 ? "above" : "below", usual, fleet->units[headline]);

		fleet_note(fleet, member, (struct trait){"odd", subject, .status = STATUS_WARN});
	}
}

/* A cost is held only against those of the same CPU and PMU, in the same environment, and by the same method. */
static void find_odd_figures(struct fleet *fleet, unsigned headline)
{
	g_autoptr(GHashTable) kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

	for_each_item(member, fleet->members) {
		if (!member->figures[headline].measured)
			continue;
		g_autofree char *kind = g_strdup_printf(
			"%s\n%s\n%s\n%d", run_machine(member->run, "cpu"), run_machine(member->run, "pmu"),
			run_machine(member->run, "environment"), member->figures[headline].first_method);
		GPtrArray *peers = g_hash_table_lookup(kinds, kind);

		if (!peers) {
			g_hash_table_insert(kinds, g_steal_pointer(&kind), peers = g_ptr_array_new());
			g_ptr_array_add(all, peers);
		}
		g_ptr_array_add(peers, member);
	}
	for_each_pointer(GPtrArray, peers, all)
		mark_odd_figures(fleet, peers, headline);
}

static int order_of_pointers(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(void *));
}

/* Logs that agree have the same. */
static char *signature_of(const struct member *member)
{
	g_autoptr(GPtrArray) traits = g_ptr_array_copy(member->traits, NULL, NULL);
	GString *signature = g_string_new(NULL);

	g_string_printf(signature, "%d", member->exit_status);
	g_ptr_array_sort(traits, order_of_pointers);
	for_each_pointer(struct trait, trait, traits)
		if (!trait->noise)
			g_string_append_printf(signature, " %p", (void *)trait);
	return g_string_free(signature, false);
}

static int order_of_groups(const void *first, const void *second)
{
	const struct fleet_group *a = first, *b = second;

	if (a->members.count != b->members.count)
		return a->members.count < b->members.count ? -1 : 1;
	if (a->verdict != b->verdict)
		return a->verdict > b->verdict ? -1 : 1;
	return (a->place > b->place) - (a->place < b->place);
}

static void note_mixed_keys(struct fleet *fleet, struct fleet_group *group, const struct run *one,
			    const struct run *other)
{
	for_each_item(pair, one->machine)
		if (strcmp(pair->value, run_machine(other, pair->key)) != 0)
			pairs_set(&fleet->arena, &group->mixed, pair->key, "mixed");
}

void fleet_group(struct fleet *fleet)
{
	g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	fleet_survey(fleet);
	for (unsigned i = 0; i < HEADLINES_MAX; i++)
		find_odd_figures(fleet, i);
	for_each_item(member, fleet->members) {
		g_autofree char *signature = signature_of(member);
		size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, signature));

		if (!place) {
			struct fleet_group *added = list_add(&fleet->arena, &fleet->groups);

			added->place = place = fleet->groups.count;
			g_hash_table_insert(places, g_steal_pointer(&signature), GSIZE_TO_POINTER(place));
		}
		struct fleet_group *group = &fleet->groups.items[place - 1];

		*list_add(&fleet->arena, &group->members) = member; /* NOLINT(bugprone-sizeof-expression) */
		group->verdict = status_worse(group->verdict, member->verdict);
		note_mixed_keys(fleet, group, group->members.items[0]->run, member->run);
		note_mixed_keys(fleet, group, member->run, group->members.items[0]->run);
	}
	if (fleet->groups.count)
		qsort(fleet->groups.items, fleet->groups.count, sizeof(*fleet->groups.items), order_of_groups);
}

bool fleet_shares(const struct fleet *fleet, const struct trait *trait)
{
	return trait->whole > 1 && trait->whole == fleet->whole;
}
