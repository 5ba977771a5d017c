#include <string.h>

#include "tests/unit/models/guest.h"

static void a_list_sets_its_keys_and_no_others(void **state)
{
	(void)state;
	struct sim_settings settings = {0};
	char why[256];

	assert_true(sim_settings_parse_list(&settings, "rdpmc=37,noise=0xffffffffffffffff", why, sizeof(why)));
	assert_int_equal(sim_setting(&settings, SIM_KEY_RDPMC, 1), 37);
	assert_int_equal(sim_setting(&settings, SIM_KEY_NOISE, 1), ~0ULL);
	assert_int_equal(sim_setting(&settings, SIM_KEY_SKID, 5), 5);
}

static void bad_lists_name_the_cause(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{"", "'' is not KEY=N"},
		{"skid=1,", "'' is not KEY=N"},
		{"skid,pmi=1", "'skid' is not KEY=N"},
		{"skid=", "not ''"},
		{"skid=-1", "from 0 to 100000, not '-1'"},
		{"rdpmc=0", "from 1 to"},
		{"noise=18446744073709551616", "noise must be"},
		{"pmi=1,pmi=1", "pmi is set twice"},
		{"model=amd", "unknown key 'model'; the keys are version, counters"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sim_settings settings = {0};
		char why[256];

		assert_false(sim_settings_parse_list(&settings, cases[i][0], why, sizeof(why)));
		assert_non_null(strstr(why, cases[i][1]));
	}
}

static void a_prefix_picks_the_simulators_words(void **state)
{
	(void)state;
	struct sim_settings settings = {0};
	char why[256];

	assert_true(sim_settings_parse_line(&settings, " run=x  sim.model=power7 skid=9 sim.pmi=4 ", "sim.", why,
					    sizeof(why)));
	assert_string_equal(settings.model, "power7");
	assert_false(settings.given[SIM_KEY_SKID]);
	assert_int_equal(settings.value[SIM_KEY_PMI], 4);
}

static void models_refuse_what_they_cannot_be(void **state)
{
	(void)state;
	assert_string_equal(refusal("model=z80"), "there is no x86 model 'z80'");
	assert_string_equal(refusal("model=amd version=4"), "version=4: sim:amd takes 1 to 3");
	assert_string_equal(refusal("model=amd width=40"), "width=40: sim:amd version 3 takes only 48");
	assert_string_equal(refusal("model=intel counters=9"), "counters=9: sim:intel version 5 takes 1 to 8");
	assert_string_equal(refusal("model=intel fault=none"), "there is no x86 fault 'none'");
	assert_string_equal(refusal("model=intel fault=amd-late-nmi"),
			    "the fault amd-late-nmi is for sim:amd, not sim:intel");
	assert_string_equal(refusal("model=amd version=2 fault=status-never-set"),
			    "the fault status-never-set needs version=3 or later");
	assert_string_equal(refusal("model=intel fixed=3 fault=dead-slots-counter"),
			    "the fault dead-slots-counter needs fixed=4 or more");
	assert_string_equal(refusal("model=intel version=6 counters=9"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_sets_its_keys_and_no_others),
		cmocka_unit_test(bad_lists_name_the_cause),
		cmocka_unit_test(a_prefix_picks_the_simulators_words),
		cmocka_unit_test(models_refuse_what_they_cannot_be),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
