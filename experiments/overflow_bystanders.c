/*
 * Nothing that goes on beside an armed counter costs it a count or its interrupt, or gives it one.
 *
 * 1. Start a counter of user code some way short of its overflow, and count a loop.
 * 2. Do one thing in the kernel. Expect the counter's value, status and interrupts to be as they were.
 * 3. Count the loop again, and expect as many events as before. Run on, and expect one interrupt.
 *
 * In overflow.bystanders that thing is done to every other counter, to the registers that they share, or to the
 * counter's own controls, which end as they were. In overflow.idle it is a halt: a short one, many, or one of over a
 * second, with the counter running or stopped.
 *
 * perf does all of these as it schedules other events. Sources: Xen commit 24fdc89e48, before which one flag stood for
 * all of AMD's counters; KVM's kvm_pmu_cleanup(), which frees what a guest has not touched for a time slice.
 */
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/measure.h"
#include "harness/setup.h"
#include "pmu/counter_math.h"

#define PASSES 50
/* No event reaches this in three such loops, even with the changes of ring and the exits of a slow machine. */
#define EXACT_PERIOD 1000
#define INEXACT_PERIOD 20000
#define MANY_HALTS 20

struct deed {
	const char *name;
	void (*to_other)(struct pmu_counter *other, struct pmu_setting setting);
	void (*once)(struct trial *t, struct pmu_counter *armed);
	bool runs_other, halts, last_only;
};

static void start(struct pmu_counter *other, struct pmu_setting setting)
{
	pmu_configure(other, setting);
	pmu_run(pmu_here()->running | counter_bit(other));
}

static void shut_gates(struct pmu_counter *other, struct pmu_setting setting)
{
	start(other, setting);
	for (const struct pmu_gate *gate = other->gates; gate->name; gate++)
		if (!gate->shared)
			gate_shut(gate);
	pmu_stop(other);
}

static void configure_sampling(struct pmu_counter *other, struct pmu_setting setting)
{
	setting.interrupt = other->features & PMU_INTERRUPTS;
	pmu_configure(other, setting);
}

static void release(struct pmu_counter *other, struct pmu_setting setting)
{
	(void)setting;
	pmu_release(other);
}

static void write_and_read(struct pmu_counter *other, struct pmu_setting setting)
{
	(void)setting;
	for_each_route(route, other->writes)
		route_write(route, 1);
	pmu_read(other);
}

/* Only x86's selectors give each counter rings and an interrupt of its own. */
static void overflow_unasked(struct pmu_counter *other, struct pmu_setting setting)
{
	if (!(pmu_here()->features & PMU_QUALIFIERS))
		return;
	setting.rings = RING_KERNEL;
	pmu_load(other, 4 * PASSES);
	pmu_configure(other, setting);
	workload_run_counted(&workload_loop, 20 * PASSES, counter_bit(other), false);
}

static void acknowledge_others(struct trial *t, struct pmu_counter *armed)
{
	pmu_acknowledge(pmu_counters_with(t->pmu, PMU_SAMPLES) & ~counter_bit(armed));
}

static void start_one(struct trial *t, struct pmu_counter *armed)
{
	for_each_in_set(t->pmu, other, pmu_counters_with(t->pmu, PMU_FREEZABLE))
		if (t->pmu->running == counter_bit(armed) && other->index != armed->index &&
		    pmu_fits_beside(other, &armed->setting.event, counter_bit(armed)))
			start(other, (struct pmu_setting){.event = armed->setting.event, .rings = RING_USER});
}

static void rewrite_unchanged(struct trial *t, struct pmu_counter *armed)
{
	for_each_register(t->pmu, reg)
		if (reg->access == REGISTER_READ_WRITE && reg->writable && !reg->shared && !reg->held &&
		    !reg->boot_fault)
			register_write(reg->number, register_read(reg->number));
	if (armed->features & PMU_INTERRUPTS)
		pmi_unmask();
}

static void pause_and_reprogram(struct trial *t, struct pmu_counter *armed)
{
	struct pmu_setting setting = armed->setting, other = {.event = setting.event, .rings = RING_USER};

	cycle_gates(armed);
	if (pmu_can_count(armed, EVENT_BRANCHES))
		other.event = t->pmu->events[EVENT_BRANCHES];
	reprogram_running(armed, other);
	reprogram_running(armed, setting);
}

static void halt_often(struct trial *t, struct pmu_counter *armed)
{
	(void)t, (void)armed;
	for (unsigned i = 0; i < MANY_HALTS; i++)
		halt_for(100);
}

static void halt_running(struct trial *t, struct pmu_counter *armed)
{
	(void)t, (void)armed;
	halt_for(20000);
}

static void halt_stopped(struct trial *t, struct pmu_counter *armed)
{
	pmu_stop(armed);
	halt_running(t, armed);
	halt_running(t, armed);
	pmu_run(counter_bit(armed));
}

static void halt_long(struct trial *t, struct pmu_counter *armed)
{
	(void)armed;
	trial_progress(t);
	halt_for(1100000);
}

static const struct deed beside[] = {
	{"others set to sample", .to_other = configure_sampling},
	{"others stopped", .to_other = shut_gates, .runs_other = true},
	{"others released", .to_other = release},
	{"others written", .to_other = write_and_read},
	{"others overflowed", .to_other = overflow_unasked, .runs_other = true},
	{"others acknowledged", .once = acknowledge_others},
	{"another started", .once = start_one, .runs_other = true},
	{"registers rewritten", .once = rewrite_unchanged},
	{"its own controls", .once = pause_and_reprogram},
	{0},
};

static const struct deed idling[] = {
	{"a halt", .once = halt_running, .halts = true},
	{"halts while stopped", .once = halt_stopped, .halts = true},
	{"many halts", .once = halt_often, .halts = true, .last_only = true},
	{"a long halt", .once = halt_long, .halts = true, .last_only = true},
	{0},
};

/* The others count user code too, since Netburst's counters and older POWER's share their ring bits. */
static void perform(struct trial *t, const struct deed *deed, struct pmu_counter *armed)
{
	enum event_id event;

	if (deed->once)
		deed->once(t, armed);
	for_each_in_set(t->pmu, other, deed->to_other ? pmu_counters_with(t->pmu, PMU_FREEZABLE) : 0)
		if (user_event(other, &event) && pmu_fits_beside(other, &t->pmu->events[event], counter_bit(armed)))
			deed->to_other(other, (struct pmu_setting){.event = t->pmu->events[event], .rings = RING_USER});
}

struct outcome {
	s64 moved, miscounted;
	unsigned alarms;
};

static struct outcome live_through(struct trial *t, const struct deed *deed, struct listener *listener)
{
	struct pmu_counter *counter = listener->counter;
	bool exact = t->pmu->events[listener->event].exact;
	u64 period = exact ? EXACT_PERIOD : INEXACT_PERIOD;
	struct outcome outcome = {0};

	listener_arm(listener, period);
	listener_start(listener);
	u64 first = pmu_load_value(counter, period);

	/* The pause before a retry is a halt too, and the count that we compare with must not follow one. */
	if (exact && deed->halts) {
		listener_run(listener, PASSES);
		first = pmu_read(counter);
	}
	listener_run(listener, PASSES);
	u64 before = pmu_read(counter);

	perform(t, deed, counter);
	u64 after = pmu_read(counter);

	outcome.moved = counter_gain(before, after, counter->width);
	outcome.alarms = listener->interrupts + status_shows(counter);
	if (exact) {
		listener_run(listener, PASSES);
		outcome.miscounted = counter_gain(after, pmu_read(counter), counter->width) -
				     counter_gain(first, before, counter->width);
	}
	if (counter->features & PMU_INTERRUPTS)
		listener_await(t, listener);
	listener_end(listener);
	release_all(t, t->pmu->running);
	if (deed->to_other == overflow_unasked && t->pmu->global_status)
		acknowledge_others(t, counter);
	return outcome;
}

static void check_deed(struct trial *t, const struct deed *deed, struct listener *listener)
{
	bool interrupts = listener->counter->features & PMU_INTERRUPTS;
	struct outcome outcome;
	unsigned tries = 0;

	/* A long halt may meet a foreign NMI in every try. */
	listener->delivery = deed->halts && !pmi_obstacle(PMI_VECTOR) ? PMI_VECTOR : PMI_USUAL;
	trial_case(t, .counter = listener->counter, .workload = deed->name);
	do
		outcome = live_through(t, deed, listener);
	while ((outcome.moved || outcome.miscounted || outcome.alarms || (interrupts && !heard_once(listener))) &&
	       case_again(t, &tries));
	t->doubt = deed->halts && outcome.moved > 0 && !outcome.alarms && listener->interrupts
			   ? "A counter of user code gains events in a halt, as when firmware's SMI handler runs in "
			     "ring 3."
			   : NULL;
	if (check_equal(t, "undisturbed", outcome.alarms, 0)) {
		check_equal(t, "value-kept", outcome.moved, 0);
		if (t->pmu->events[listener->event].exact)
			check_equal(t, "counts-on", outcome.miscounted, 0);
		if (interrupts)
			check_heard_once(t, listener);
	}
}

static void check_deeds(struct trial *t, const struct deed *deeds)
{
	counter_set able = pmu_counters_with(t->pmu, PMU_WRITABLE | PMU_FREEZABLE | PMU_FILTERS);
	counter_set general = able & pmu_counters_with(t->pmu, PMU_GENERAL);
	bool room_for_two = set_size(uncrowded(t, general, 0)) > 1;

	for_each_in_set(t->pmu, counter, able) {
		struct listener listener = {counter, .rings = RING_USER, .handling = HANDLER_USUAL};
		bool last = general >> counter->index == 1;

		if (!user_event(counter, &listener.event))
			continue;
		trial_event(t, listener.event);
		for (const struct deed *deed = deeds; deed->name; deed++)
			if ((last || !deed->last_only) && (room_for_two || !deed->runs_other))
				check_deed(t, deed, &listener);
	}
	if (!t->event)
		trial_skip(t, "no counter can be loaded and count user code alone");
}

static void bystanders(struct trial *t)
{
	check_deeds(t, beside);
}

static void idle(struct trial *t)
{
	if (halt_for(100))
		check_deeds(t, idling);
	else
		trial_skip(t, "this machine has no timer to end a halt");
}

EXPERIMENT("overflow.bystanders", bystanders, "Work on the other counters costs an armed one no count and no interrupt",
	   .needs = PMU_WRITABLE | PMU_FILTERS, .bears = BEARS_COUNTING | BEARS_SAMPLING,
	   .meaning = "Work on one counter upsets another. With several events, perf miscounts or stops sampling.");
EXPERIMENT("overflow.idle", idle, "An armed counter keeps its count and its interrupt across short and long halts",
	   .needs = PMU_WRITABLE | PMU_FILTERS, .bears = BEARS_COUNTING | BEARS_SAMPLING,
	   .meaning = "A counter does not survive a halt. perf miscounts or stops sampling once a CPU has been idle.");
