/*
 * register.routes: every two routes to one value agree.
 *
 * 1. Load each counter a little short of its overflow, and let it run past that.
 * 2. While it still runs, read it by each route between two reads by the first, and expect a value between theirs.
 * 3. Stop it. Expect the same value by every route. No read may have a bit above the width.
 * 4. Write each register that has two addresses by one and read it by the other, both ways round. Expect a reserved
 *    bit to fault at the second too, and one that the first ignores not to.
 * 5. Start a counter by the second address of its selector, and expect it to count. Stop it there, and expect it to
 *    stand still.
 *
 * register.width compares the routes on written values. These are counted ones, which a hypervisor puts together from a
 * saved value and its host's count. Sources: Linux's pmc_read_counter() and get_gp_pmc_amd().
 */
#include "experiments/register_state.h"
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "pmu/counter_math.h"

#define PERIOD 1000

/* RDPMC may pass earlier instructions, so each read waits for them. */
static u64 read_in_order(const struct pmu_route *route)
{
	code_fence();
	return route_read(route);
}

static void read_running(struct trial *t, const struct pmu_counter *counter, enum event_id event,
			 const struct pmu_route *route)
{
	unsigned bits = MIN(route->bits, counter->width), tries = 0;
	u64 before, value, after;
	bool between;

	/* A core may misread a running counter as it carries, so we try again. */
	do {
		run_steadily(counter, event, 2 * PERIOD);
		before = read_in_order(counter->reads);
		value = read_in_order(route);
		after = read_in_order(counter->reads);
		between = counter_delta(before, value, bits) <= counter_delta(before, after, bits);
	} while (!between && try_again(t, &tries));
	check_that(t, "running", between, "between the reads before and after", "%#llx, %#llx, %#llx", before, value,
		   after);
	check_bits(t, "within-width", value & ~low_bits(counter->width), 0);
}

static void read_counted(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	pmu_load(counter, PERIOD);
	configure_event(counter, event, RING_ALL);
	pmu_run(counter_bit(counter));
	for_each_route(route, counter->reads) {
		trial_case(t, .counter = counter, .access = route->name);
		read_running(t, counter, event, route);
	}
	pmu_release(counter);
	for_each_route(route, counter->reads) {
		trial_case(t, .counter = counter, .access = route->name);
		check_bits(t, "stopped", route_read(route), pmu_read(counter) & low_bits(route->bits));
	}
}

static const char *alias_access(const struct pmu_register *reg, bool writes)
{
	if (reg->indirect)
		return writes ? "msr-selected" : "selected";
	return writes ? "wrmsr-alias" : "rdmsr-alias";
}

static void write_by_each(struct trial *t, const struct pmu_register *reg)
{
	u64 idle = register_idle_value(reg), free = reg->inert & register_our_bits(reg);
	u64 sure = reg->reserved & ~reg->doubtful;

	for (unsigned i = 0; i < 2 * ARRAY_SIZE(register_patterns); i++) {
		bool by_alias = i < ARRAY_SIZE(register_patterns);
		u64 value = idle ^ (register_patterns[i % ARRAY_SIZE(register_patterns)] & free), seen = 0;
		fault_code fault = register_try_write(by_alias ? reg->alias : reg->number, value);

		fault = fault ? fault : register_try_read(by_alias ? reg->number : reg->alias, &seen);
		trial_case(t, .reg = reg, .access = alias_access(reg, by_alias), VALUE(value));
		if (fault)
			check_faults(t, "alias", fault, false);
		else
			check_bits(t, "alias", seen & free, value & free);
	}
	trial_case(t, .reg = reg, .access = alias_access(reg, true), VALUE(sure & -sure));
	if (sure)
		check_faults(t, "alias", register_try_write(reg->alias, idle | (sure & -sure)), true);
	u64 ignored = reg->tolerated & -reg->tolerated;

	trial_case(t, .reg = reg, .access = "wrmsr-alias", VALUE(ignored));
	if (ignored && !register_try_write(reg->number, idle | ignored))
		check_faults(t, "alias", register_try_write(reg->alias, idle | ignored), false);
	register_write(reg->number, idle);
}

static void gate_by_alias(struct trial *t, struct pmu_counter *counter, enum event_id event,
			  const struct pmu_register *selector)
{
	pmu_start(counter, event);
	u64 running = register_read(counter->selector);

	trial_case(t, .counter = counter, .access = alias_access(selector, true));
	if (!register_try_write(selector->alias, selector->idle))
		check_equal(t, "alias-stops", measure_running(counter, passes_for(event, PERIOD)), 0);
	register_write(counter->selector, selector->idle);
	if (!register_try_write(selector->alias, running))
		check_at_least(t, "alias-starts", measure_running(counter, passes_for(event, PERIOD)), 1);
	pmu_release(counter);
}

static void routes(struct trial *t)
{
	for_each_register(t->pmu, reg)
		if (reg->alias && register_our_bits(reg))
			write_by_each(t, reg);
	for_each_counter(t, counter, PMU_WRITABLE | PMU_FREEZABLE) {
		const struct pmu_register *selector = pmu_register_at(t->pmu, counter->selector);
		enum event_id event;

		if (!steady_event(counter, &event))
			continue;
		read_counted(t, counter, event);
		/* A counter that has not passed its overflow is dead, and count.exact reports that. */
		if (selector && selector->alias && pmu_past_overflow(counter, pmu_read(counter)) >= 0)
			gate_by_alias(t, counter, event, selector);
	}
}

EXPERIMENT("register.routes", routes, "Every route to a counter, and every address of a register, shows one value",
	   .needs = PMU_WRITABLE | PMU_FREEZABLE, .bears = BEARS_COUNTING,
	   .meaning = "Two ways to one counter or register disagree. What software sees depends on which it uses: perf "
		      "reads by RDPMC, and older kernels use the older addresses.");
