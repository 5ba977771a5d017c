/* libpfm4's names, from the spelling in a script to the value that a driver gets. Run it from the project's root. */
#include <stdlib.h>
#include <string.h>

#include "host/script/resolve.h"
#include "host/script/tables.h"
#include "lib/script/event.h"
#include "tests/unit/unit.h"

static char why[320];

static void check_selector(const char *raw, const char *values)
{
	char *rest;
	u64 first = strtoull(values, &rest, 16);
	struct script_event event;

	assert_true(script_event_parse(raw, *rest ? "netburst" : "amd", &event, why, sizeof(why)));
	if (*rest) {
		assert_int_equal(event.code >> 32 | (event.user ? 0x5 : 0) | (event.kernel ? 0xa : 0), first);
		assert_int_equal((u32)event.code, strtoull(rest + 1, NULL, 16));
	} else {
		assert_int_equal(event.code | 0x500000 | (event.user ? 0x10000 : 0) | (event.kernel ? 0x20000 : 0),
				 first);
	}
}

/* libpfm4 is built with the tables of the host's architecture alone. */
static void need_x86_tables(void)
{
#ifndef __x86_64__
	skip();
#endif
}

static void encodings_match_the_table(void **state)
{
	need_x86_tables();

	FILE *table = fopen("tests/fixtures/event-encodings.tsv", "re");
	unsigned checked = 0;
	char line[300];

	(void)state;
	assert_non_null(table);
	while (fgets(line, sizeof(line), table)) {
		char *rest = line, *pmu = strsep(&rest, "\t"), *name = strsep(&rest, "\t");
		char *values = strsep(&rest, "\t\n"), *instead = strsep(&rest, "\n");
		struct encoding encoding;
		bool known;

		/* Only the 32-bit build of libpfm4 has the P6 tables. */
		if (*pmu == '#' || !strings_contain(libpfm_tables(), pmu))
			continue;

		const char *obstacle = libpfm_encode(pmu, name, &encoding, &known);

		assert_true(known);
		if (*instead || obstacle)
			assert_string_equal(obstacle ? "refused" : encoding.raw, instead);
		else
			check_selector(encoding.raw, values);
		checked++;
	}
	fclose(table);
	assert_in_range(checked, 66, 100);
}

static const char *resolved(const char *spelling, struct processor processor)
{
	struct resolutions resolutions;

	if (script_resolve(spelling, &processor, &resolutions, why, sizeof(why)))
		snprintf(why, sizeof(why), "%s %s", resolutions.of[0].table, resolutions.of[0].raw);
	return why;
}

static void a_name_is_resolved_for_its_own_processor_only(void **state)
{
	const struct processor skylake = {"intel-arch", 6, 94, true}, ice_lake = {"intel-arch", 6, 126, true},
			       unknown = {"intel-arch", 6, 0xff, true}, zen2 = {"amd", 0x17, 0x31, true};
	const struct {
		const char *spelling;
		struct processor processor;
		const char *start;
	} cases[] = {
		{"BR_INST_RETIRED:COND", skylake, "skl r1c4"},
		{"BR_INST_RETIRED:COND", ice_lake, "icl r11c4"},
		{"br_inst_retired.cond:u", ice_lake, "icl r11c4:u"},
		{"skl::BR_INST_RETIRED:COND", ice_lake, "'skl::BR_INST_RETIRED:COND' is an event of another PMU (skl)"},
		{"BR_INST_RETIRED:COND", unknown, "'BR_INST_RETIRED:COND' is an event of another PMU"},
		{"skl::INST_RETIRED:ANY_P:u", unknown, "ix86arch rc0:u"},
		{"ix86arch::INSTRUCTION_RETIRED", skylake, "ix86arch rc0"},
		{"skl::INST_RETIRED:ANY_P", zen2, "'skl::INST_RETIRED:ANY_P' is an event of another PMU"},
		{"RETIRED_INSTRUCTIONS", skylake, "'RETIRED_INSTRUCTIONS' is an event of another PMU"},
		{"RETIRED_FUSED_INSTRUCTIONS", zen2, "amd64_fam17h_zen2 r1000000d0"},
		{"INST_RETRIED:ANY_P", skylake, "unknown event 'INST_RETRIED:ANY_P'; did you mean 'INST_RETIRED'?"},
		{"INST_RETIRED:ANYP", skylake,
		 "cannot count 'INST_RETIRED:ANYP': invalid event attribute; did you mean 'INST_RETIRED:ANY_P'?"},
		{"sky::INST_RETIRED", skylake,
		 "this build of libpfm4 has no table for the core PMU 'sky'; did you mean"},
		{"resource_stall:SBFULL", {"netburst", 15, 2, true}, "netburst escr=0x2004000,cccr=0x33004"},
		{"replay_event:NBOGUS:L1_LD_MISS",
		 {"netburst", 15, 2, true},
		 "cannot count 'replay_event:NBOGUS:L1_LD_MISS': it needs a second register"},
		{"replay_event:SP_ST_RET",
		 {"netburst", 15, 2, true},
		 "cannot count 'replay_event:SP_ST_RET': it needs a second register"},
		{"bnr:BIT0", {"netburst", 15, 2, true}, "cannot count 'bnr:BIT0': its CCCR select"},
		{"INSTRUCTIONS_EXECUTED", {.pmu = "p5"}, "this build of libpfm4 has no table for the core PMU 'p5'"},
	};

	(void)state;
	need_x86_tables();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (strncmp(resolved(cases[i].spelling, cases[i].processor), cases[i].start, strlen(cases[i].start)) !=
		    0)
			fail_msg("%s gave: %s", cases[i].spelling, why);
}

static void a_table_fits_its_own_models(void **state)
{
	(void)state;
	assert_true(table_fits_cpu("skl", "intel-arch", 6, 0xa5));
	assert_false(table_fits_cpu("skl", "intel-arch", 6, 0x55));
	assert_false(table_fits_cpu("skl", "zhaoxin", 6, 0x5e));
	assert_true(table_fits_cpu("power5p", "power5+", 0x3b, 0x300));
	for (u64 model = 0; model <= 0xff; model++) {
		bool is_zen4 = (model >= 0x10 && model <= 0x1f) || model >= 0x60;

		assert_int_equal(table_fits_cpu("amd64_fam19h_zen4", "amd", 0x19, model), is_zen4);
		assert_int_equal(table_fits_cpu("amd64_fam19h_zen3", "amd", 0x19, model), !is_zen4);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_table_fits_its_own_models),
		cmocka_unit_test(encodings_match_the_table),
		cmocka_unit_test(a_name_is_resolved_for_its_own_processor_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
