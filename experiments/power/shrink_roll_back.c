/*
 * POWER7 takes back speculative events, so a reading can be lower than the one before.
 *
 * shrink.roll-back, for each speculative event:
 * 1. Read the counter between mispredicted branches and loads, in 48 short runs, half of which cross the wrap.
 * 2. Log how often it rolls back and by how much. Warn if this processor is not known to.
 * 3. Sum the same readings by five rules (pmu/power/delta_rules.h), and log each one's error. Expect the exact rule to
 *    have none.
 *
 * overflow.rolled-back samples mispredicted branches. It expects every interrupt to be given to the counter, even if
 * that has fallen back below 2^31.
 *
 * Sources: Linux's check_and_compute_delta() and pmc_overflow_power7(), which both allow for 256 events.
 */
#include "experiments/power/bypass.h"
#include "lib/format.h"
#include "pmu/counter_math.h"
#include "pmu/power/delta_rules.h"

#define SERIES_PER_EVENT 48
#define READS 64
#define SETTLING_PASSES (8 * ROLL_BACK_MAX)
#define OVERFLOW_PERIOD 600
#define OVERFLOW_PASSES 60000

static struct sweep {
	s64 sizes[SAMPLES_MAX];
	unsigned roll_backs;
	u64 reads, wraps, known;
	u64 totals[DELTA_RULES];
} sweep;

/* A series of readings starts from a value that was loaded, and ends at one that has settled. */
struct series {
	struct pmu_counter *counter;
	u32 last;
	struct delta_total totals[DELTA_RULES];
};

static void take_reading(struct series *series, u32 reading)
{
	struct step step = counter_step(series->last, reading, 32, ~0ULL);

	if (step.kind == STEP_ROLL_BACK) {
		if (sweep.roll_backs < SAMPLES_MAX)
			sweep.sizes[sweep.roll_backs] = (s64)step.size;
		sweep.roll_backs++;
	}
	for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++)
		delta_add(&series->totals[rule], rule, reading);
	series->last = reading;
	sweep.reads++;
}

/* Every fourth read follows a mispredicted branch or a load. The final run outweighs anything taken back. */
static void read_series(struct series *series)
{
	u32 readings[READS];

	pmu_run(counter_bit(series->counter));
	for (unsigned i = 0; i < READS; i++) {
		if (i % 4 == 0)
			workload_run(i % 8 ? &workload_memory : &workload_unpredictable, 1 + i % 7);
		readings[i] = (u32)pmu_read(series->counter);
	}
	workload_run(&workload_unpredictable, SETTLING_PASSES);
	workload_run(&workload_memory, SETTLING_PASSES / 4);
	pmu_run(0);
	for (unsigned i = 0; i < READS; i++)
		take_reading(series, readings[i]);
	take_reading(series, (u32)pmu_read(series->counter));
}

/*
 * A series is far shorter than a wrap, so its two ends give the true total. The last series also stands for a counter
 * that is read only at its overflow: we add those 2^31 events by a write.
 */
static void run_series(struct pmu_counter *counter, unsigned number)
{
	u32 start = number % 2 ? 0U - number : (u32)PMC_NEGATIVE / 2;
	struct series series = {.counter = counter, .last = start};

	for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++)
		series.totals[rule].baseline = start;
	pmu_write(counter, start);
	read_series(&series);
	sweep.known += (u32)(series.last - start);
	sweep.wraps += series.last < start;
	if (number == SERIES_PER_EVENT) {
		pmu_write(counter, series.last + PMC_NEGATIVE);
		take_reading(&series, (u32)pmu_read(counter));
		sweep.known += PMC_NEGATIVE;
	}
	for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++)
		sweep.totals[rule] += series.totals[rule].events;
}

static void sweep_event(struct trial *t, const char *name, struct pmu_event event)
{
	struct pmu_counter *counter = pmu_first(t->pmu, event.counters & pmu_counters_with(t->pmu, PMU_WRITABLE));
	u64 reads = sweep.reads, known = sweep.known;
	unsigned before = sweep.roll_backs;

	if (!counter || event.exact)
		return;
	pmu_configure(counter, (struct pmu_setting){.event = event, .rings = RING_ALL});
	for (unsigned number = 1; number <= SERIES_PER_EVENT; number++) {
		run_series(counter, number);
		trial_progress(t);
	}
	pmu_release(counter);
	if (sweep.roll_backs > before)
		trial_fact(t, name, "%u roll-backs in %llu reads", sweep.roll_backs - before, sweep.reads - reads);
	else
		trial_fact(t, name, "not provoked in %llu reads%s", sweep.reads - reads,
			   sweep.known - known == PMC_NEGATIVE ? "; the event counts nothing" : "");
}

static void report_rules(struct trial *t)
{
	trial_fact(t, "known-total", "%llu events, across %llu wraps", sweep.known, sweep.wraps);
	for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++) {
		char name[32];

		format(name, sizeof(name), "rule-%s", delta_rule_names[rule]);
		trial_fact(t, name, "error %lld", (s64)(sweep.totals[rule] - sweep.known));
	}
	check_equal(t, "exact-rule", (s64)(sweep.totals[DELTA_EXACT] - sweep.known), 0);
}

static void roll_back(struct trial *t)
{
	static const enum event_id events[] = {EVENT_BRANCHES, EVENT_BRANCH_MISSES, EVENT_CACHE_REFERENCES,
					       EVENT_CACHE_MISSES};
	u32 dispatched = processor_of(t->pmu)->dispatched;

	sweep = (struct sweep){0};
	for (unsigned i = 0; i < ARRAY_SIZE(events); i++)
		sweep_event(t, event_name(events[i]), t->pmu->events[events[i]]);
	if (dispatched)
		sweep_event(t, "dispatches", pmu_raw_event(dispatched, 0));
	if (!sweep.reads) {
		trial_skip(t, "the driver knows no speculative event on this processor");
		return;
	}
	if (sweep.roll_backs) {
		trial_fact(t, "rate", "%llu roll-backs in a million reads",
			   sweep.roll_backs * 1000000ULL / sweep.reads);
		metric_report(t, "roll-back-size", "events", sweep.sizes, MIN(sweep.roll_backs, SAMPLES_MAX));
	} else {
		trial_fact(t, "rate", "not provoked");
	}
	report_rules(t);
	check_advise(t, "undocumented",
		     "This processor takes back events, as only POWER7 is known to. Software that takes a lower "
		     "reading for a wrap adds 2^32.");
	if (!(t->pmu->features & PMU_ROLLS_BACK))
		check_equal(t, "undocumented", sweep.roll_backs, 0);
}

static bool note_shortfall(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	s64 past = sampler->of[counter->index].past;

	(void)at;
	if (past < 0 && sweep.roll_backs < SAMPLES_MAX)
		sweep.sizes[sweep.roll_backs++] = -past;
	return false;
}

/* The events that raised an alert may be gone by the time its handler looks. */
static void rolled_back_overflow(struct trial *t)
{
	struct pmu_counter *counter = trial_counter(t, EVENT_BRANCH_MISSES, PMU_SAMPLES);
	struct sampler sampler = {.on_overflow = note_shortfall};

	if (!counter)
		return;
	sweep.roll_backs = 0;
	sampler_attach(&sampler);
	sampler_add(&sampler, counter, pmu_setting_for(EVENT_BRANCH_MISSES), OVERFLOW_PERIOD);
	workload_run_counted(&workload_unpredictable, OVERFLOW_PASSES, counter_bit(counter), false);
	await_stragglers();
	u64 events = sampler_events(&sampler, counter);

	sampler_detach(&sampler);
	if (events < OVERFLOW_PERIOD) {
		trial_skip(t, "not provoked: only %llu branches were mispredicted", events);
		return;
	}
	if (!(t->pmu->features & PMU_ROLLS_BACK))
		check_advise(t, "none-lost",
			     "Alerts come with no counter negative, as only on POWER7 they are known to. perf drops "
			     "those samples.");
	check_at_least(t, "interrupts", (s64)sampler.interrupts, 1);
	check_that(t, "none-lost", !sampler.causeless, "every interrupt given to a counter", "%llu of %llu",
		   sampler.interrupts, sampler.interrupts + sampler.causeless);
	if (sweep.roll_backs)
		metric_report(t, "short-by", "events", sweep.sizes, sweep.roll_backs);
	else
		trial_fact(t, "short-of-overflow", "not provoked");
}

EXPERIMENT("shrink.roll-back", roll_back, "Speculative events that are taken back, and five rules for summing readings",
	   .needs = PMU_WRITABLE, .bears = BEARS_COUNTING,
	   .meaning = "A counter falls by more than any known roll-back, so no rule can tell that from a wrap. perf "
		      "reports enormous counts.");
EXPERIMENT("overflow.rolled-back", rolled_back_overflow, "An interrupt whose overflow was taken back is not lost",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "Interrupts on a speculative event are missing, or cannot be given to a counter. perf record "
		      "loses samples.");
