#include "harness/totals.h"

#include "harness/patience.h"
#include "harness/workload.h"
#include "kernel/time.h"
#include "pmu/counter.h"

struct pmu_setting total_setting(const struct pmu_counter *counter)
{
	struct pmu_setting setting = pmu_setting_for(EVENT_INSTRUCTIONS);

	setting.rings = counter->features & PMU_FILTERS ? RING_USER : RING_ALL;
	return setting;
}

struct pmu_counter *total_companion(struct trial *t, const struct pmu_counter *beside, struct pmu_setting setting)
{
	counter_set able = setting.event.counters & pmu_counters_with(t->pmu, PMU_WRITABLE | PMU_FILTERS);
	struct pmu_counter *companion = pmu_first(t->pmu, able & ~counter_bit(beside));

	if (companion) {
		pmu_configure(companion, setting);
		pmu_write(companion, 0);
	}
	return companion;
}

bool total_may_be_lost_by_writes(const struct total *total)
{
	return pmu_here()->global_control && total->counted < total->expected;
}

void total_rewrite_enables(void)
{
	u32 enables = pmu_here()->global_control;

	register_write(enables, register_read(enables));
}

u64 total_timer_period(void (*handler)(void))
{
	u64 least = ~0ULL;

	for (unsigned i = 0; i < CALIBRATION_RUNS; i++) {
		u64 start = ticks_now();

		handler();
		u64 taken = ticks_now() - start;

		least = MIN(least, taken);
	}
	return MAX(timer_period_from(ticks_in_microseconds(50)), TIMER_SHARE * least);
}

unsigned long total_passes_in(u64 ticks)
{
	enum {
		PASSES = 10000
	};

	return (unsigned long)(ticks * PASSES / MAX(workload_loop_least_ticks(PASSES, CALIBRATION_RUNS), 1)) + 1;
}
