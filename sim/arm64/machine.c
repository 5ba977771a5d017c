/* Builds the machine that the settings ask for, with any fault that they plant, or says why not. */
#include "lib/format.h"
#include "lib/registry.h"
#include "lib/text.h"
#include "sim/arm64/parts.h"
#include "sim/options.h"

/* QEMU lets only so many counters' registers trap. The others are undefined before the shim sees them. */
#define MOST_COUNTERS 6

CATALOG("target", "sim:arm64", "arm64\tarm-pmuv3\tArm's PMUv3, from v3 to v3p5, with branches and chaining");

/* Each is a real bug; docs/arm-simulator.md has its source. */
#define FAULTS(X)                                                                                                      \
	X("arm-short-cycles-no-overflow", FAULT_SHORT_CYCLES_NEVER_OVERFLOW, "overflow.lengths", "fail",               \
	  "With PMCR.LC clear, the cycle counter passes 2^32 with no flag or interrupt")                               \
	X("arm-interrupt-needs-enable", FAULT_INTERRUPT_NEEDS_ENABLE, "overflow.level", "fail",                        \
	  "The overflow flag of a disabled counter does not interrupt")                                                \
	X("arm-swinc-while-off", FAULT_INCREMENTS_WHILE_OFF, "count.increment", "fail",                                \
	  "PMSWINC counts with PMCR.E clear")                                                                          \
	X("arm-swinc-no-chain", FAULT_INCREMENTS_DO_NOT_CHAIN, "count.chain", "fail",                                  \
	  "Software increments do not carry into the CHAIN counter")                                                   \
	X("arm-stop-truncates-cycles", FAULT_STOP_TRUNCATES_CYCLES, "overflow.lengths", "fail",                        \
	  "Stopping the cycle counter cuts it to 32 bits")                                                             \
	X("arm-still-after-restore", FAULT_STILL_AFTER_RESTORE, "migrate.running", "fail",                             \
	  "After a migration, enabled counters stand still until they are enabled again")                              \
	X("arm-saves-stale-values", FAULT_SAVES_STALE_VALUES, "migrate.running", "fail",                               \
	  "A migration takes a running counter back to the value that was last written")                               \
	X("arm-branches-overcount", FAULT_BRANCHES_OVERCOUNT, "count.kinds", "fail",                                   \
	  "One immediate branch in 8 counts as two instructions")                                                      \
	X("arm-exceptions-by-destination", FAULT_FILTERS_BY_DESTINATION, "count.split", "fail",                        \
	  "Exceptions are filtered by the level that takes them, not by the one that they leave")                      \
	X("arm-barriers-are-branches", FAULT_BARRIERS_ARE_BRANCHES, "count.kinds", "warn",                             \
	  "ISB counts as a retired branch")                                                                            \
	X("arm-interrupt-period-late", FAULT_PERIOD_LATE, "overflow.gaps", "fail",                                     \
	  "One overflow in 16 is flagged, and interrupts, a whole period late")                                        \
	X("arm-cycles-in-wfi", FAULT_CYCLES_IN_WFI, "count.wfi", "warn",                                               \
	  "The cycle counter runs on in WFI, while the event for cycles does not")                                     \
	X("arm-wrong-interrupt", FAULT_WRONG_INTERRUPT, "overflow.wire", "fail",                                       \
	  "The device tree names another interrupt than the one that the PMU raises")

#define LIST_FAULT(name, fault, experiment, status, summary)                                                           \
	CATALOG("fault", name, "sim:arm64\t" experiment "\t" status "\t" summary);
#define NAME_FAULT(name, fault, experiment, status, summary) [fault] = (name),

FAULTS(LIST_FAULT)

static const char *const fault_names[] = {[FAULT_NONE] = "", FAULTS(NAME_FAULT)};

static bool plant(struct arm_machine *machine, const char *name)
{
	for (machine->fault = FAULT_NONE; machine->fault < ARRAY_SIZE(fault_names); machine->fault++)
		if (text_equal(fault_names[machine->fault], name))
			return true;
	return false;
}

bool arm_machine_create(struct arm_machine *machine, const struct sim_settings *settings, char *why, size_t why_size)
{
	*machine = (struct arm_machine){
		.counter_read_cost = sim_setting(settings, SIM_KEY_RDPMC, 12),
		.read_cost = sim_setting(settings, SIM_KEY_RDMSR, 16),
		.write_cost = sim_setting(settings, SIM_KEY_WRMSR, 30),
		.interrupt_cost = sim_setting(settings, SIM_KEY_PMI, 200),
		.skid = sim_setting(settings, SIM_KEY_SKID, 0),
		.noise_seed = sim_setting(settings, SIM_KEY_NOISE, 0),
		.version = (unsigned)sim_setting(settings, SIM_KEY_VERSION, PMUV3P5),
		.counters = (unsigned)sim_setting(settings, SIM_KEY_COUNTERS, MOST_COUNTERS),
	};
	if (!text_equal(settings->model, "arm64"))
		format(why, why_size, "there is no Arm model '%s'", settings->model);
	else if (machine->version != PMUV3 && (machine->version < PMUV3P1 || machine->version > PMUV3P5))
		format(why, why_size, "version=%u: it takes 1 (v3), 4 (v3p1), 5 (v3p4) or 6 (v3p5)", machine->version);
	else if (machine->counters > MOST_COUNTERS)
		format(why, why_size, "counters=%u: it takes 1 to %u", machine->counters, MOST_COUNTERS);
	else if (!plant(machine, settings->fault))
		format(why, why_size, "there is no Arm fault '%s'", settings->fault);
	else
		return sim_accept_keys(settings, SIM_ARM64_KEYS, why, why_size);
	return false;
}
