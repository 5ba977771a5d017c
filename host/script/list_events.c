#include <string.h>

#include "host/script/libpfm.h"

/* It has every architectural event, under the names that most Intel tables use. */
#define ARCHITECTURAL_STAND_IN "skl"

struct listing {
	FILE *out;
	const char *table;
	bool common_only;
};

static void print_name(const char *name, const char *summary, void *context)
{
	const struct listing *listing = context;
	struct encoding encoding;
	bool known;

	if (!libpfm_encode(listing->table, name, &encoding, &known) && (encoding.common || !listing->common_only))
		fprintf(listing->out, "%-40s %.*s\n", name, (int)strcspn(summary, "\n"), summary);
}

void script_list_events(FILE *out, const struct script_target *target)
{
	struct processor processor = processor_of(target);
	GPtrArray *tables = libpfm_tables();
	struct listing listing = {.out = out};

	if (!processor.pmu) {
		fprintf(out, "Only booting tells this target's PMU, so libpfm4's names are resolved for all that it "
			     "knows.\n");
		return;
	}
	processor.certain = processor.family != 0;
	for_each_string(table, tables)
		if (!listing.table && processor_may_use(&processor, table))
			listing.table = table;
	if (!listing.table && !strcmp(processor.pmu, "intel-arch") && strings_contain(tables, ARCHITECTURAL_STAND_IN))
		listing = (struct listing){out, ARCHITECTURAL_STAND_IN, true};
	if (listing.table)
		libpfm_each_name(listing.table, print_name, &listing);
	else
		fprintf(out, "This build of libpfm4 has no table for this PMU (%s): spell other events as rCODE.\n",
			processor.pmu);
}
