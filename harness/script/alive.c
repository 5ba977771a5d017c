#include "harness/script/alive.h"

#include "harness/check.h"
#include "harness/measure.h"
#include "harness/script/arch.h"
#include "harness/script/code.h"
#include "pmu/counter.h"

static counter_set priced;

bool script_counter_is_alive(struct trial *t, struct pmu_counter *counter)
{
	pmu_reset(t->pmu);

	bool alive = measure_advance(t, counter) != 0;

	pmu_reset(t->pmu);
	if (!alive) {
		check_explain(t, "counts",
			      "The counter stands still, so it gives no count and its accesses are not priced. perf "
			      "stat shows 0.");
		trial_case(t, .counter = counter);
		check_that(t, "counts", false, "it advances", "it stands still");
		trial_case(t, 0);
	}
	t->event = NULL;
	return alive;
}

static bool leads_to(const struct pmu_route *routes, u32 number)
{
	for_each_route(route, routes)
		if (route->number == number)
			return true;
	return false;
}

static void note_register(u32 number, bool written)
{
	struct pmu *pmu = pmu_here();

	(void)written;
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, 0))
		if (leads_to(counter->reads, number) || leads_to(counter->writes, number))
			priced |= counter_bit(counter);
}

void script_note_priced(struct code_bytes code)
{
	script_each_register_in(code.bytes, code.size, code_frame.in.general, note_register);
}

bool script_priced_are_alive(struct trial *t)
{
	bool alive = true;

	for_each_in_set(t->pmu, counter, priced)
		alive &= script_counter_is_alive(t, counter);
	return alive;
}

void script_forget_priced(void)
{
	priced = 0;
}
