/*
 * The interrupt is a level: PMCR.E, and a counter's flag, and its interrupt enable. Both experiments raise it by
 * PMOVSSET, so no event is needed.
 *
 * overflow.wire raises it once, and expects it at the ID that firmware names. If it does not come, the check names the
 * ID that became pending at the GIC instead.
 *
 * overflow.level, on each counter:
 * 1. Try all 16 states of those three and the counter's own enable, which must not matter.
 * 2. Raise the level by each of the three alone. Drop it by each while interrupts are disabled, and expect none.
 * 3. Warn unless a flag that the handler leaves set interrupts again, and one interrupt serves two flags.
 *
 * Sources: Linux commit 54bbee190d42; issue 103 of pftf/RPi4, whose firmware named the wrong ID.
 */
#include "experiments/arm64/raw.h"

#include "harness/workload.h"
#include "kernel/arm64/cpu.h"
#include "lib/format.h"

#define FIRST_PPI 16
#define IDS 1020
#define REPEATS 3

enum part {
	BY_PMCR = 1,
	BY_ENABLE = 2,
	BY_INTERRUPT_ENABLE = 4,
	BY_FLAG = 8,
	RAISED = BY_PMCR | BY_INTERRUPT_ENABLE | BY_FLAG,
	EVERY_PART = RAISED | BY_ENABLE,
	BUT_PMCR = EVERY_PART & ~BY_PMCR,
};

/* Gives these parts their values in `state`. The filter leaves both rings out, so an enable starts nothing. */
static void put(const struct trial *t, u64 bit, unsigned parts, unsigned state)
{
	if (parts & BY_PMCR)
		raw_pmcr(t, 0, state & BY_PMCR ? 0 : PMCR_E);
	if (parts & BY_ENABLE)
		register_write(state & BY_ENABLE ? PMCNTENSET : PMCNTENCLR, bit);
	if (parts & BY_INTERRUPT_ENABLE)
		register_write(state & BY_INTERRUPT_ENABLE ? PMINTENSET : PMINTENCLR, bit);
	if (parts & BY_FLAG)
		register_write(state & BY_FLAG ? PMOVSSET : PMOVSCLR, bit);
}

/* Goes to one state, and by single writes to another, with interrupts disabled. Returns the interrupts that follow. */
static unsigned interrupts_after(const struct trial *t, u64 bit, unsigned from, unsigned to)
{
	interrupts_enable(false);
	raw_listen(PMI_VECTOR);
	put(t, bit, EVERY_PART, from);
	put(t, bit, from ^ to, to);
	/* The GIC takes a moment to see a level fall. */
	workload_run(&workload_loop, SKID_ALLOWANCE / 8);
	interrupts_enable(true);
	raw_await();
	pmi_detach();
	put(t, bit, EVERY_PART, BY_PMCR);
	return raw_interrupts;
}

static void check_change(struct trial *t, const char *name, u64 bit, unsigned from, unsigned to)
{
	bool expected = (to & RAISED) == RAISED, came;
	unsigned tries = 0;

	while ((came = interrupts_after(t, bit, from, to)) != expected && try_again(t, &tries))
		continue;
	check_that(t, name, came == expected, expected ? "an interrupt" : "none", came ? "an interrupt" : "none");
}

static bool clear_late(const struct interrupted *at)
{
	(void)at;
	if (++raw_interrupts >= REPEATS)
		pmu_end_level();
	if (raw_interrupts == LISTENER_STORM)
		pmi_detach();
	return true;
}

static void check_handlers(struct trial *t, u64 bits)
{
	trial_case(t, 0);
	raw_interrupts = 0;
	pmi_attach(PMI_VECTOR, clear_late);
	put(t, bits & -bits, RAISED, RAISED);
	await_stragglers();
	check_at_least(t, "repeats", raw_interrupts, REPEATS);
	put(t, bits, EVERY_PART, BY_PMCR);
	check_equal(t, "one-for-all", interrupts_after(t, bits, RAISED, RAISED), 1);
}

static void level(struct trial *t)
{
	static const struct {
		enum part part;
		const char *name;
	} parts[] = {{BY_PMCR, "pmcr"}, {BY_INTERRUPT_ENABLE, "interrupt enable"}, {BY_FLAG, "flag"}};

	if (!raw_owns_pmcr(t))
		return;
	check_advise(t, "withdrawn", "An interrupt outlasts the flag that raised it, so perf finds no cause for it.");
	check_advise(t, "repeats",
		     "A flag that is left set does not interrupt again, so an overflow during the "
		     "handler may never be served.");
	check_advise_noisy(t, "one-for-all", "Several flags do not give just one interrupt.");
	for_each_counter(t, counter, PMU_SAMPLES) {
		for (unsigned state = 0; state <= EVERY_PART; state++) {
			trial_case(t, .counter = counter, VALUE(state));
			trial_label(t, "%s: E %u, enable %u, interrupt enable %u, flag %u", counter->name, state & 1,
				    state >> 1 & 1, state >> 2 & 1, state >> 3);
			check_change(t, "states", counter->status_bit, state, state);
		}
		for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
			unsigned high = EVERY_PART, low = high & ~parts[i].part;

			trial_case(t, .counter = counter, .workload = parts[i].name);
			check_change(t, "raised", counter->status_bit, low, high);
			check_change(t, parts[i].part == BY_FLAG ? "withdrawn" : "dropped", counter->status_bit, high,
				     low);
		}
	}
	check_handlers(t, global_bits(t->pmu, pmu_counters_with(t->pmu, PMU_SAMPLES)));
}

/* Returns an ID that is pending just while the level is raised, or 0. */
static unsigned find_wire(const struct trial *t, u64 bit)
{
	static bool pending[IDS];

	for (unsigned id = FIRST_PPI; id < IDS; id++)
		pending[id] = gic_is_pending(id);
	put(t, bit, BUT_PMCR, EVERY_PART);
	await_stragglers();
	for (unsigned id = FIRST_PPI; id < IDS; id++)
		pending[id] = !pending[id] && gic_is_pending(id);
	put(t, bit, BUT_PMCR, 0);
	await_stragglers();
	for (unsigned id = FIRST_PPI; id < IDS; id++)
		if (pending[id] && !gic_is_pending(id))
			return id;
	return 0;
}

static void wire(struct trial *t)
{
	u64 bit = pmu_first(t->pmu, pmu_counters_with(t->pmu, 0))->status_bit;
	char expected[24];
	bool came = false;

	for (unsigned tries = 0; !pmi_obstacle(PMI_USUAL) && !came && tries < TRIES; tries++) {
		raw_listen(PMI_USUAL);
		put(t, bit, BUT_PMCR, EVERY_PART);
		halt_for(250ULL << 2 * tries);
		came = raw_await();
		pmi_detach();
		put(t, bit, BUT_PMCR, 0);
	}
	unsigned id = came ? pmi_id() : find_wire(t, bit);

	if (pmi_obstacle(PMI_USUAL)) {
		if (id)
			trial_fact(t, "wire", "ID %u; boot with pmu-irq=%u", id, id);
		else
			trial_skip(t, "%s", pmi_obstacle(PMI_USUAL));
		return;
	}
	format(expected, sizeof(expected), "ID %u", pmi_id());
	check_that(t, "arrives", came, expected,
		   came ? "ID %u"
		   : id ? "nothing; ID %u is pending"
			: "nothing, and no ID is pending",
		   id);
}

EXPERIMENT("overflow.wire", wire, "The PMU's interrupt has the ID that firmware names", .needs = PMU_STATUS,
	   .bears = BEARS_SAMPLING,
	   .meaning = "The interrupt does not come where firmware says, so perf record gets no samples. If another ID "
		      "is pending, mend the firmware's table; the option pmu-irq=ID tells barepmu.");
EXPERIMENT("overflow.level", level, "The interrupt follows PMCR.E, the flag and its enable, and nothing else",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "The interrupt does not follow its three conditions. perf loses an overflow that comes as it "
		      "stops the PMU, or takes an interrupt that it has masked.");
