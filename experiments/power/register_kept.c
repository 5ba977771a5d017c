/*
 * The whole monitor survives whatever makes a hypervisor or an idle state save and restore it. Across each of a
 * hypercall that KVM sends on to QEMU, problem state, many short idles and a long one, in register.kept, and across a
 * migration in migrate.registers:
 *
 * 1. Fill every register and counter with a pattern, and then with its inverse. Expect the same values, and no alert.
 * 2. Start every counter before. Expect each to count afterwards, without another write.
 * 3. Hold an alert back across the hypercall, and expect its interrupt.
 * 4. Warn if the hypercall changes the run latch, or if the host's instructions are counted.
 *
 * Sources: Linux's kvm/book3s_hv_p9_perf.c, for what KVM must switch, and power9_idle_stop(), which says that early
 * POWER9 wake with PMAO set or with the counters stuck. kvm-unit-tests' powerpc/sprs.c also writes such patterns.
 */
#include "experiments/power/bypass.h"
#include "harness/measure.h"
#include "harness/migration.h"
#include "harness/timing.h"

#define SHORT_IDLES 32
#define SHORT_MICROSECONDS 100
/* A host chooses a deep idle state only for a sleep of some milliseconds. */
#define LONG_MICROSECONDS 30000

struct passage {
	const char *name;
	bool (*go)(struct trial *t); /* returns false if this machine cannot */
};

/* No hypercall has the number 0. */
static struct workload hypercalling(void)
{
	static const u32 code[] = {encode_li(3, 0), INSTRUCTION_HYPERCALL};

	return (struct workload){.code = code_from_bytes((struct code_bytes){code, sizeof(code)})};
}

static bool call_hypervisor(struct trial *t)
{
	const struct workload workload = hypercalling();

	(void)t;
	if (!cpu_is_hypervisor())
		workload_run(&workload, 1);
	return !cpu_is_hypervisor();
}

static bool run_user_code(struct trial *t)
{
	(void)t;
	workload_run_counted(&workload_loop, BYPASS_PERIOD, 0, true);
	return !user_mode_obstacle();
}

static bool idle(struct trial *t)
{
	for (unsigned i = 0; i < SHORT_IDLES; i++)
		halt_for(SHORT_MICROSECONDS);
	trial_progress(t);
	return halt_for(LONG_MICROSECONDS);
}

static bool check_values(struct trial *t, const struct passage *passage, u64 inverse)
{
	u64 registers[PMU_REGISTERS_MAX] = {0}, counts[PMU_COUNTERS_MAX] = {0};
	counter_set counters = pmu_counters_with(t->pmu, PMU_FREEZABLE);

	bypass_fill(t, inverse);
	bypass_count_interrupts();
	for_each_register(t->pmu, reg)
		registers[reg - t->pmu->registers] = register_read(reg->number);
	for_each_in_set(t->pmu, counter, counters)
		counts[counter->index] = pmu_read(counter);
	if (!passage->go(t))
		return false;
	for_each_register(t->pmu, reg) {
		trial_case(t, .reg = reg, .workload = passage->name);
		check_bits(t, "registers", register_read(reg->number), registers[reg - t->pmu->registers]);
	}
	for_each_in_set(t->pmu, counter, counters) {
		trial_case(t, .counter = counter, .workload = passage->name);
		check_bits(t, "counters", pmu_read(counter), counts[counter->index]);
	}
	trial_case(t, .workload = passage->name);
	check_equal(t, "no-alert", bypass_interrupts, 0);
	return true;
}

/* A counter that did not count before is for other experiments to report. */
static void check_counts_on(struct trial *t, const struct passage *passage)
{
	counter_set counting = 0;

	register_write(SPR_MMCR0, bypass_select_all(t));
	for_each_in_set(t->pmu, counter, ~0U)
		counting |= measure_running(counter, BYPASS_PERIOD) >= BYPASS_PERIOD / 2 ? counter_bit(counter) : 0;
	passage->go(t);
	for_each_in_set(t->pmu, counter, counting) {
		trial_case(t, .counter = counter, .workload = passage->name);
		check_at_least(t, "counts-on", measure_running(counter, BYPASS_PERIOD), BYPASS_PERIOD / 2);
	}
}

static unsigned interrupts_after_holding(struct trial *t, bool across_hypercall)
{
	struct pmu_counter *counter = t->pmu->counters;
	u64 mmcr0 = bypass_select_steady(t, counter) | bypass_alert_bits(counter) | MMCR0_FCECE;

	pmu_load(counter, BYPASS_PERIOD);
	bypass_count_interrupts();
	interrupts_enable(false);
	register_write(SPR_MMCR0, mmcr0);
	workload_run(&workload_loop, BYPASS_PASSES);
	if (across_hypercall)
		call_hypervisor(t);
	interrupts_enable(true);
	await_stragglers();
	return bypass_interrupts;
}

static void check_passage(struct trial *t, const struct passage *passage)
{
	check_explain(t, "no-alert", "An alert appears with no overflow, so perf takes interrupts that have no cause.");
	check_explain(t, "counts-on", "A running counter stands still afterwards, so perf's counts come out low.");
	if (check_values(t, passage, 0) && check_values(t, passage, ~0ULL))
		check_counts_on(t, passage);
}

static void check_hypercall(struct trial *t)
{
	const struct workload workload = hypercalling();

	check_explain(t, "pending-alert",
		      "An exit loses an alert that is not yet served, and sampling stops for good.");
	check_advise(t, "run-latch", "The run latch does not keep its value, so PMC5 and PMC6 misjudge idle time.");
	check_advise(t, "host-left-out",
		     "The hypervisor's instructions are counted as the guest's, even with FCHV set.");
	trial_case(t, .workload = "a hypercall");
	if (interrupts_after_holding(t, false) == 1)
		check_equal(t, "pending-alert", interrupts_after_holding(t, true), 1);
	for (u64 latch = 0; latch <= CTRL_RUN; latch++) {
		register_write(SPR_CTRL_WRITE, latch);
		workload_run(&workload, 1);
		check_bits(t, "run-latch", register_read(SPR_CTRL_READ) & CTRL_RUN, latch);
	}
	pmu_reset(t->pmu);
	pmu_configure(t->pmu->counters, pmu_setting_for(EVENT_INSTRUCTIONS));
	check_at_most(t, "host-left-out", measure_one(t, t->pmu->counters, &workload, 1, false),
		      EXIT_INSTRUCTIONS_MOST);
}

static void kept(struct trial *t)
{
	static const struct passage passages[] = {
		{"a hypercall", call_hypervisor}, {"problem state", run_user_code}, {"idle", idle}};

	for (unsigned i = 0; i < ARRAY_SIZE(passages); i++)
		check_passage(t, &passages[i]);
	if (!cpu_is_hypervisor())
		check_hypercall(t);
}

static void migrated(struct trial *t)
{
	static const struct passage migration = {"a migration", migrate};

	if (host_migrates(t) && check_values(t, &migration, 0))
		check_values(t, &migration, ~0ULL);
}

EXPERIMENT(
	"register.kept", kept, "Every register of the monitor survives hypercalls, problem state and idle",
	.needs = PMU_FREEZABLE, .bears = BEARS_COUNTING | BEARS_SAMPLING,
	.meaning = "A register is not saved and restored, so perf counts the wrong thing or samples the wrong place.");
EXPERIMENT("migrate.registers", migrated, "Every register of the monitor survives a migration", .once = true,
	   .needs = PMU_FREEZABLE, .bears = BEARS_COUNTING | BEARS_SAMPLING,
	   .meaning = "A migration loses a register, so perf counts the wrong thing or samples the wrong place.");
