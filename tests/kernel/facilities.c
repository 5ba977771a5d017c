/* An experiment that dies with every facility on, and one that looks for what it left. They are in the test images
 * only. */
#include "harness/experiment.h"
#include "pmu/x86/ibs.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/lbr.h"
#include "pmu/x86/pebs.h"

static struct register_list switched_on;

static void note_on(u32 number)
{
	register_list_add(&switched_on, number, register_read(number));
}

static void die_with_facilities_on(struct trial *t)
{
	if (!facility_open(t->pmu, &pebs_facility)) {
		const struct pebs pebs = pebs_describe(t->pmu);

		pebs_start(&pebs,
			   &(struct pebs_request){t->pmu->counters, RING_ALL, 1000, 1000, 1, 2, PEBS_MEMORY, false});
		note_on(IA32_PEBS_ENABLE);
		note_on(IA32_DS_AREA);
		note_on(MSR_PEBS_DATA_CFG);
	}
	if (!facility_open(t->pmu, &lbr_facility)) {
		const struct lbr lbr = lbr_describe(t->pmu);
		const struct lbr_switch writes = lbr_prepare(&lbr, RING_KERNEL, LBR_ALL_TYPES, true);

		register_write(writes.on.number, writes.on.value);
		note_on(lbr.control);
		note_on(lbr.filter);
	}
	if (!ibs_open()) {
		ibs_start(IBS_OP, 0xffff0, 0);
		note_on(ibs_control(IBS_OP).number);
	}
	__builtin_trap();
}

static void find_facilities_off(struct trial *t)
{
	for (const struct register_write *on = switched_on.writes; on < switched_on.writes + switched_on.count; on++) {
		trial_case(t, VALUE(on->number));
		check_equal(t, "was-on", on->value != 0, true);
		check_bits(t, "off", register_read(on->number), 0);
	}
	trial_fact(t, "registers", "%u", switched_on.count);
}

OPT_IN_EXPERIMENT("aborted.facilities", die_with_facilities_on, "Dies with every facility on", .needs = PMU_COUNTS);
OPT_IN_EXPERIMENT("aborted.facilities-off", find_facilities_off, "Finds them off", .needs = PMU_COUNTS);
