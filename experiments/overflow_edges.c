/*
 * overflow.edges: a counter that is 1, 2 or 3 events short of its overflow interrupts once, however it came to be so.
 *
 * 1. Take each of those distances with each steady event and each order of steps in `orders`.
 * 2. Take them on every fixed counter, and on the general counters in turn. Vary the rings, the route and the gate.
 * 3. Expect one interrupt, whose handler finds the counter wrapped and its status bit set.
 *
 * Linux loads no period below 2, but a counter may be stopped and resumed anywhere, and KVM then asks its host for what
 * is left (pmc_resume_counter()). Below a part's own least period (x86_pmu.limit_period) a miss only warns.
 */
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/setup.h"
#include "lib/random.h"

#define LONGEST_DISTANCE 3
#define APPROACH_PASSES 50

struct edge {
	struct listener listener;
	const struct pmu_route *route;
	const struct pmu_gate *gate;
	u64 distance;
};

static void load(const struct edge *edge, u64 period)
{
	route_write(edge->route, pmu_load_value(edge->listener.counter, period));
}

static void load_then_start(struct edge *edge)
{
	load(edge, edge->distance);
	listener_start(&edge->listener);
}

static void load_behind_gate(struct edge *edge)
{
	listener_start(&edge->listener);
	u64 open = gate_shut(edge->gate);

	load(edge, edge->distance);
	register_write(edge->gate->number, open);
}

/* From 0, a hypervisor may see no need for a period at all. */
static void start_then_load(struct edge *edge)
{
	pmu_write(edge->listener.counter, 0);
	listener_start(&edge->listener);
	load(edge, edge->distance);
}

static void count_up_and_resume(struct edge *edge)
{
	struct pmu_counter *counter = edge->listener.counter;

	pmu_write(counter, 0);
	listener_start(&edge->listener);
	listener_run(&edge->listener, APPROACH_PASSES);
	pmu_stop(counter);
	load(edge, pmu_read(counter) + edge->distance);
	listener_start(&edge->listener);
	listener_run(&edge->listener, APPROACH_PASSES);
	register_write(edge->gate->number, gate_shut(edge->gate));
}

/* The first setting is for user code, so the counter stays where it was loaded. */
static void reprogram_from(struct edge *edge, struct pmu_setting first)
{
	first.rings = RING_USER;
	pmu_configure(edge->listener.counter, first);
	load_then_start(edge);
	reprogram_running(edge->listener.counter, listener_setting(&edge->listener));
}

static void ask_for_interrupt(struct edge *edge)
{
	reprogram_from(edge, pmu_setting_for(edge->listener.event));
}

static void change_event(struct edge *edge)
{
	struct pmu_setting first = listener_setting(&edge->listener);
	enum event_id other = edge->listener.event == EVENT_INSTRUCTIONS ? EVENT_BRANCHES : EVENT_INSTRUCTIONS;

	if (pmu_can_count(edge->listener.counter, other))
		first.event = pmu_here()->events[other];
	reprogram_from(edge, first);
}

static const struct order {
	const char *name;
	void (*steps)(struct edge *edge);
	bool gated, filters, user_only, exact;
} orders[] = {
	{.name = "load, start", .steps = load_then_start},
	{"load, open", load_behind_gate, .gated = true},
	{.name = "start, load", .steps = start_then_load},
	{"stop, resume", count_up_and_resume, .gated = true, .filters = true, .user_only = true, .exact = true},
	{"late interrupt bit", ask_for_interrupt, .filters = true, .user_only = true},
	{"reprogram", change_event, .filters = true},
};

static void choose_the_rest(struct trial *t, struct edge *edge, const struct order *order, u64 *random)
{
	const struct pmu_counter *counter = edge->listener.counter;
	unsigned routes = 0, gates = 0;

	while (counter->writes[routes].name)
		routes++;
	while (counter->gates[gates].name)
		gates++;
	edge->route = &counter->writes[random_between(random, 1, routes) - 1];
	edge->gate = &counter->gates[gates ? random_between(random, 1, gates) - 1 : 0];
	edge->listener.rings =
		counter->features & PMU_FILTERS ? (unsigned)random_between(random, RING_KERNEL, RING_ALL) : RING_ALL;
	/* A counter that runs in the kernel would overflow after each of the two writes. */
	if (order->user_only || (order->steps == start_then_load && (t->pmu->features & PMU_WRITE_TWICE)))
		edge->listener.rings = RING_USER;
}

static void try_edge(struct trial *t, struct edge edge, const struct order *order, u64 *random)
{
	static const char *const rings[] = {[RING_KERNEL] = ":k", [RING_USER] = ":u", [RING_ALL] = ""};
	struct listener *listener = &edge.listener;
	struct pmu_counter *counter = listener->counter;
	unsigned tries = 0;

	if ((order->filters && !(counter->features & PMU_FILTERS)) || (order->gated && !counter->gates[0].name) ||
	    (order->exact && !t->pmu->events[listener->event].exact))
		return;
	choose_the_rest(t, &edge, order, random);
	trial_event(t, listener->event);
	trial_case(t, .counter = counter, .access = order->gated ? edge.gate->name : edge.route->name,
		   .workload = order->name, VALUE(edge.distance));
	trial_label(t, "%s, %s%s, %llu short: %s", counter->name, event_name(listener->event), rings[listener->rings],
		    edge.distance, order->name);
	do {
		listener_arm(listener, pmu_longest_period(counter));
		order->steps(&edge);
		listener_await(t, listener);
		listener_end(listener);
	} while (!heard_once(listener) && listen_again(t, listener, &tries));
	check_heard_once(t, listener);
}

static void try_event(struct trial *t, enum event_id event, u64 *random)
{
	counter_set able = counters_able(t->pmu, event, PMU_SAMPLES);
	counter_set general = able & pmu_counters_with(t->pmu, PMU_GENERAL), left = 0;

	/* The general counters' reference cycles may be a slow crystal's, and add nothing to the other events. */
	if (event == EVENT_REFERENCE_CYCLES || event == EVENT_SLOTS)
		able &= ~general;
	for (const struct order *order = orders; order < orders + ARRAY_SIZE(orders); order++) {
		for (u64 distance = 1; distance <= LONGEST_DISTANCE; distance++) {
			left = left & (left - 1) ? left & (left - 1) : general;
			for_each_in_set(t->pmu, counter, able & (~general | (left & -left)))
				try_edge(t,
					 (struct edge){{counter, event, .handling = HANDLER_USUAL},
						       .distance = distance},
					 order, random);
		}
	}
}

static void edges(struct trial *t)
{
	static const enum event_id events[] = {EVENT_INSTRUCTIONS, EVENT_BRANCHES,	   EVENT_CONDITIONAL_BRANCHES,
					       EVENT_CYCLES,	   EVENT_REFERENCE_CYCLES, EVENT_SLOTS};
	u64 random = 1;

	if (t->pmu->least_period > LONGEST_DISTANCE)
		t->doubt =
			"A counter this near its overflow does not interrupt once. This part is known to need longer "
			"periods, and Linux loads none so short.";
	for (unsigned i = 0; i < ARRAY_SIZE(events); i++)
		try_event(t, events[i], &random);
	if (!t->event)
		trial_skip(t, "no counter that interrupts has a steady event");
}

EXPERIMENT("overflow.edges", edges, "A counter 1, 2 or 3 events short of overflow, by each event and order of steps",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING | BEARS_REPLAY,
	   .meaning = "A counter that is loaded, resumed or reprogrammed just short of its overflow does not interrupt "
		      "once. Now and then perf record stops sampling, and rr overshoots.");
