#include <string.h>

#include "pmu/x86/p6.h"
#include "tests/unit/unit.h"

#define PENTIUM_M 0

static const struct {
	unsigned version;
	u32 code;
	counter_set counters;
	const char *caveat;
} cases[] = {
	{P6_PENTIUM_PRO, 0x00c0, 3, NULL},
	{P6_PENTIUM_PRO, 0x00c1, 1, NULL},
	{P6_PENTIUM_III, 0x0012, 2, NULL},
	{PENTIUM_M, 0x0014, 1, NULL},
	{PENTIUM_M, 0x0011, 2, NULL},
	{P6_PENTIUM_II, 0x002e, 3, "MESI"},
	{P6_PENTIUM_II, 0x0f2e, 3, NULL},
	{P6_PENTIUM_III, 0x0024, 3, NULL},
	{PENTIUM_M, 0x0024, 3, "MESI"},
	{PENTIUM_M, 0x1f29, 3, "prefetched"},
	{PENTIUM_M, 0x2f24, 3, NULL},
	{P6_PENTIUM_II, 0x00ce, 3, NULL},
	{P6_PENTIUM_III, 0x00ce, 0, NULL},
	{PENTIUM_M, 0x00ce, 3, NULL},
	{P6_PENTIUM_II, 0x00d8, 0, NULL},
	{P6_PENTIUM_III, 0x01d8, 3, NULL},
	{P6_PENTIUM_III, 0x03d9, 0, NULL},
	{PENTIUM_M, 0x03d9, 3, NULL},
	{PENTIUM_M, 0x01d8, 3, "reuses"},
	{P6_PENTIUM_III, 0x00d0, 3, NULL},
	{PENTIUM_M, 0x00d0, 3, "INST_DECODED is inaccurate"},
	{PENTIUM_M, 0x0059, 3, "EMON_THERMAL_TRIP is inaccurate"},
	{PENTIUM_M, 0x2000c0, 0, NULL},
};

static void each_event_has_its_counters_and_caveat(void **state)
{
	static struct pmu pmu;

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmu_event event = {.code = cases[i].code, .counters = 3};

		pmu.version = cases[i].version;
		(pmu.version == PENTIUM_M ? pentium_m_constrain : p6_constrain)(&pmu, &event);
		bool caveat_agrees =
			cases[i].caveat ? event.caveat && strstr(event.caveat, cases[i].caveat) : !event.caveat;

		if (event.counters != cases[i].counters || !caveat_agrees)
			fail_msg("case %u: counters %#lx, caveat %s", i, event.counters,
				 event.caveat ? event.caveat : "none");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(each_event_has_its_counters_and_caveat)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
