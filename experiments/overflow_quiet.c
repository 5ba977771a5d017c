/*
 * overflow.quiet: nothing but an overflow interrupts, or sets a status bit. With its interrupt on, each counter is:
 *
 * 1. Written by each route while stopped, from one extreme value to another, and while it runs.
 * 2. Started, stopped by each gate, reprogrammed, acknowledged and unmasked, while it rests on 0 and on its last value.
 * 3. Run from 0, through a carry into bit 31, 32 and its top bit, and from just over 2^31 and 2^32 short of overflow.
 * 4. Overflowed after its interrupt was turned off, and while LVTPC is masked. Only the status may show those.
 * 5. Given a status bit by software, where the PMU can do that and the interrupt is no level.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1 and 10.5.1; KVM's pmc_write_counter() and get_sample_period(), which turn
 * each such value into a period for the host.
 */
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/setup.h"
#include "pmu/counter_math.h"

#define PASSES 1000
#define DISTANCE 100

struct deed {
	struct listener listener;
	const char *name;
	/* Returns false if the counter stood still where it should count. */
	bool (*act)(struct deed *deed);
	const struct pmu_route *route;
	u64 value;
	bool sets_status;
};

static bool write_stopped(struct deed *deed)
{
	const struct pmu_counter *counter = deed->listener.counter;
	u64 last = pmu_load_value(counter, 1);
	const u64 values[] = {last, 0, last, last / 2, last / 2 + 1, 1};

	for (unsigned i = 0; i < ARRAY_SIZE(values); i++)
		route_write(deed->route, values[i]);
	return true;
}

static bool write_running(struct deed *deed)
{
	listener_start(&deed->listener);
	listener_run(&deed->listener, PASSES);
	route_write(deed->route, deed->value);
	listener_run(&deed->listener, 2 * PASSES);
	return true;
}

static bool rest(struct deed *deed)
{
	struct pmu_counter *counter = deed->listener.counter;

	pmu_write(counter, deed->value);
	listener_start(&deed->listener);
	cycle_gates(counter);
	reprogram_running(counter, (struct pmu_setting){.event = counter->setting.event, .rings = RING_USER});
	reprogram_running(counter, listener_setting(&deed->listener));
	pmu_acknowledge(counter_bit(counter));
	pmi_unmask();
	pmu_stop(counter);
	return true;
}

static bool count_from(struct deed *deed)
{
	struct pmu_counter *counter = deed->listener.counter;

	pmu_write(counter, deed->value);
	listener_start(&deed->listener);
	listener_run(&deed->listener, passes_for(deed->listener.event, 10 * DISTANCE));
	return !counter->setting.event.exact || counter_gain(deed->value, pmu_read(counter), counter->width) > DISTANCE;
}

static void pass_overflow(struct deed *deed)
{
	listener_run(&deed->listener, passes_for(deed->listener.event, 10 * DISTANCE));
	listener_linger();
	pmu_stop(deed->listener.counter);
	pmu_load(deed->listener.counter, pmu_longest_period(deed->listener.counter));
}

static bool withdraw_interrupt(struct deed *deed)
{
	struct pmu_counter *counter = deed->listener.counter;

	pmu_load(counter, 2 * DISTANCE);
	listener_start(&deed->listener);
	reprogram_running(counter, (struct pmu_setting){.event = counter->setting.event, .rings = RING_USER});
	pass_overflow(deed);
	return true;
}

/* With no handler attached, an interrupt that passes the mask is a stray one. */
static bool overflow_masked(struct deed *deed)
{
	unsigned long strays = interrupts_stray();

	pmi_detach();
	pmu_load(deed->listener.counter, 2 * DISTANCE);
	listener_start(&deed->listener);
	pass_overflow(deed);
	await_stragglers();
	deed->listener.interrupts += (unsigned)(interrupts_stray() - strays);
	return true;
}

static bool unmask_afterwards(struct deed *deed)
{
	overflow_masked(deed);
	pmu_acknowledge(counter_bit(deed->listener.counter));
	listener_arm(&deed->listener, pmu_longest_period(deed->listener.counter));
	return true;
}

/* A refused write is for overflow.status to report. */
static bool set_status(struct deed *deed)
{
	listener_start(&deed->listener);
	register_try_write(pmu_here()->global_status_set, deed->listener.counter->status_bit);
	return true;
}

static void check_quiet(struct trial *t, struct listener listener, struct deed deed)
{
	unsigned tries = 0;
	bool counts, flagged;

	deed.listener = listener;
	trial_event(t, listener.event);
	trial_case(t, .counter = listener.counter, .access = deed.route ? deed.route->name : NULL,
		   .workload = deed.name, VALUE(deed.value));
	do {
		listener_arm(&deed.listener, pmu_longest_period(listener.counter));
		counts = deed.act(&deed);
		listener_linger();
		flagged = !deed.sets_status && status_shows(listener.counter);
		listener_end(&deed.listener);
	} while ((deed.listener.interrupts || flagged || !counts) && listen_again(t, &deed.listener, &tries));
	check_equal(t, "no-interrupt", deed.listener.interrupts, 0);
	if (t->pmu->global_status)
		check_equal(t, "no-status", flagged, 0);
	if (deed.act == count_from && !deed.listener.interrupts)
		check_that(t, "counts", counts, "a count", counts ? "a count" : "none");
}

static void check_writes(struct trial *t, struct listener listener)
{
	for_each_route(route, listener.counter->writes) {
		struct deed running = {.name = "a write while running", .act = write_running, .route = route};
		struct listener of_branches = listener;

		/* A fixed counter of reference cycles moves in steps, and may take a value near its last for a wrap. */
		t->doubt = listener.event == EVENT_REFERENCE_CYCLES ? UNCONFIRMED : NULL;
		check_quiet(t, listener,
			    (struct deed){.name = "writes while stopped", .act = write_stopped, .route = route});
		t->doubt = NULL;
		check_quiet(t, listener, running);
		/* A hypervisor counts the write itself as an instruction, which takes it down another path. */
		of_branches.event = EVENT_BRANCHES;
		if (listener.event != EVENT_BRANCHES && pmu_can_count(listener.counter, EVENT_BRANCHES))
			check_quiet(t, of_branches, running);
	}
}

static void check_carries(struct trial *t, struct listener listener)
{
	const struct pmu_counter *counter = listener.counter;
	const unsigned bits[] = {31, 32, counter->overflow_bit - 1};
	struct deed deed = {.name = "counting on", .act = count_from};

	check_quiet(t, listener, deed);
	for (unsigned i = 0; i < ARRAY_SIZE(bits); i++) {
		if (bits[i] >= MIN(counter->writes[0].bits, counter->overflow_bit))
			continue;
		deed.value = BIT(bits[i]) - DISTANCE;
		check_quiet(t, listener, deed);
		deed.value = pmu_load_value(counter, BIT(bits[i]) + DISTANCE);
		if (bits[i] <= 32 && counter->writes[0].bits >= counter->width)
			check_quiet(t, listener, deed);
	}
}

static void check_controls(struct trial *t, struct listener listener)
{
	check_quiet(t, listener, (struct deed){.name = "controls at rest", .act = rest});
	check_quiet(
		t, listener,
		(struct deed){.name = "controls at rest", .act = rest, .value = pmu_load_value(listener.counter, 1)});
	check_quiet(t, listener,
		    (struct deed){.name = "interrupt withdrawn", .act = withdraw_interrupt, .sets_status = true});
	if (pmi_has_mask)
		check_quiet(t, listener, (struct deed){.name = "masked", .act = overflow_masked, .sets_status = true});
	t->doubt = UNCONFIRMED;
	if (pmi_has_mask)
		check_quiet(t, listener, (struct deed){.name = "a late unmask", .act = unmask_afterwards});
	if (t->pmu->global_status_set && !(t->pmu->features & PMU_LEVEL))
		check_quiet(t, listener, (struct deed){.name = "status set", .act = set_status, .sets_status = true});
	t->doubt = NULL;
}

static void quiet(struct trial *t)
{
	check_explain(t, "counts", "A counter stands still from some values. perf loses counts at some periods.");
	for_each_counter(t, counter, PMU_SAMPLES) {
		struct listener listener = {counter, .rings = RING_ALL, .handling = HANDLER_USUAL};

		if (!steady_event(counter, &listener.event))
			continue;
		check_writes(t, listener);
		check_carries(t, listener);
		listener.rings = RING_USER;
		if (user_event(counter, &listener.event))
			check_controls(t, listener);
	}
}

EXPERIMENT("overflow.quiet", quiet, "No write, start, stop, carry, clear or unmask interrupts or sets a status bit",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning =
		   "An interrupt or a status bit comes with no overflow that asked for it. perf takes false samples, "
		   "or the kernel reports unknown NMIs.");
