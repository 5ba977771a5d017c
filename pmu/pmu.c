/* Finds each CPU's PMU, and resets it. */
#include "pmu/pmu.h"

#include "kernel/cpu.h"
#include "kernel/interrupt.h"
#include "lib/memory.h"
#include "pmu/counter.h"
#include "pmu/driver.h"
#include "pmu/facility.h"

static struct pmu boot_cpu_pmu;
static struct pmu *pmus[CPUS_MAX];

/* An emulator without a PMU may lack RDPMC altogether, so we read the counter's register. */
static fault_code try_read_counter(const struct pmu_counter *counter, u64 *value)
{
	return route_try_read(pmu_plain_route(counter), value);
}

static void record_boot_state(struct pmu *pmu)
{
	for_each_register(pmu, reg)
		if (register_is_readable(reg))
			reg->boot_fault = register_try_read(reg->number, &reg->boot_value);
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		try_read_counter(counter, &counter->boot_value);
}

/*
 * Emulators and hypervisors without a PMU often accept a write to a counter, and then read 0 (Linux, check_hw_exists).
 */
static bool any_counter_holds_a_value(struct pmu *pmu)
{
	for_each_in_set(pmu, counter, ALL_COUNTERS) {
		u64 seen = 0;

		if (counter->held)
			return true;
		if (counter->writes[0].name && register_try_write(counter->writes[0].number, 0xabcd) == NO_FAULT &&
		    try_read_counter(counter, &seen) == NO_FAULT && seen != 0)
			return true;
	}
	return false;
}

static bool offers_an_event(const struct pmu *pmu)
{
	for (unsigned id = 0; id < EVENT_KINDS; id++)
		if (pmu->events[id].counters)
			return true;
	return false;
}

static void gather_features(struct pmu *pmu)
{
	counter_set ours = pmu_counters_with(pmu, 0);

	for_each_in_set(pmu, counter, ours) {
		if ((counter->features & PMU_INTERRUPTS) && pmi_obstacle(PMI_USUAL)) {
			counter->features &= ~(unsigned)PMU_INTERRUPTS;
			pmu->obstructed = true;
		}
		pmu->features |= counter->features;
	}
	for (unsigned id = 0; id < EVENT_KINDS; id++)
		pmu->events[id].counters &= ours;
	pmu->least_period = MAX(pmu->least_period, 2);
}

static void describe_absence(struct pmu *pmu, const char *name, const char *reason)
{
	memset(pmu, 0, sizeof(*pmu));
	pmu->name = name;
	pmu->absence = reason;
}

static void discover(struct pmu *pmu)
{
	for_each_registered(pmu_drivers, driver) {
		/* A probe that declines may have written to it. */
		memset(pmu, 0, sizeof(*pmu));
		if (!driver->probe(pmu))
			continue;
		if (!pmu_driver_is_sound(driver, pmu)) {
			describe_absence(pmu, pmu->name ? pmu->name : "unnamed", "its driver is at fault");
			return;
		}
		/* VMware describes such a PMU to a guest whose virtual counters are switched off. */
		if (!offers_an_event(pmu)) {
			describe_absence(pmu, "none",
					 "Nothing can be counted here: the machine advertises counters, but no event "
					 "for them. Under a hypervisor, switch on virtual performance counters in "
					 "the machine's settings.");
			return;
		}
		pmu->driver = driver;
		record_boot_state(pmu);
		if (driver->find_held)
			driver->find_held(pmu);
		gather_features(pmu);
		if (!(pmu->features & PMU_UNADVERTISED) || any_counter_holds_a_value(pmu))
			return;
	}
	describe_absence(pmu, "none", pmu_explain_absence());
}

struct pmu *pmu_here(void)
{
	static struct pmu no_memory;
	unsigned cpu = cpu_index();

	if (!pmus[cpu]) {
		pmus[cpu] = cpu ? memory_take(sizeof(struct pmu)) : &boot_cpu_pmu;
		if (!pmus[cpu]) {
			no_memory.name = "none";
			no_memory.absence = "there is no memory left for this CPU's state";
			return &no_memory;
		}
		discover(pmus[cpu]);
	}
	return pmus[cpu];
}

void pmu_reset(struct pmu *pmu)
{
	if (!pmu->driver)
		return;
	pmu->running = 0;
	if (pmu->driver->prepare)
		pmu->driver->prepare(pmu);
	for_each_register(pmu, reg)
		if ((reg->access == REGISTER_READ_WRITE || reg->access == REGISTER_WRITE_ONLY) && !reg->shared &&
		    reg->held != ~0ULL)
			control_try_write(reg, reg->number, register_idle_value(reg));
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, 0)) {
		counter->setting = (struct pmu_setting){0};
		if (counter->features & PMU_WRITABLE)
			register_try_write(counter->writes[0].number, 0);
	}
	facilities_reset(pmu);
}

counter_set pmu_counters_with(const struct pmu *pmu, unsigned features)
{
	counter_set set = 0;

	features |= PMU_COUNTS;
	for (unsigned i = 0; i < pmu->counter_count; i++)
		if ((pmu->counters[i].features & features) == features)
			set |= (counter_set)1 << i;
	return set;
}

struct pmu_counter *pmu_next(const struct pmu *pmu, const struct pmu_counter *previous, counter_set set)
{
	if (previous)
		set &= ALL_COUNTERS << 1 << previous->index;
	if (!set || (unsigned)__builtin_ctzl(set) >= pmu->counter_count)
		return NULL;
	return pmu_first((struct pmu *)pmu, set);
}

u64 global_bits(const struct pmu *pmu, counter_set counters)
{
	u64 bits = 0;

	for_each_in_set(pmu, counter, counters)
		bits |= counter->status_bit;
	return bits;
}

const char *pmu_lacks(const struct pmu *pmu, unsigned features)
{
	static const struct {
		unsigned feature;
		const char *reason;
	} reasons[] = {
		{PMU_COUNTS, "firmware holds every counter; takeover=1 takes them"},
		{PMU_GENERAL, "no general counter is free"},
		{PMU_FIXED, "no fixed counter is free"},
		{PMU_INTERRUPTS, "the counters cannot interrupt"},
		{PMU_WRITABLE, "the counters cannot be written"},
		{PMU_FREEZABLE, "the counters cannot be stopped"},
		{PMU_FILTERS, "the counters cannot filter by privilege"},
		{PMU_QUALIFIERS, "this PMU has no counter mask"},
		{PMU_STATUS, "this PMU has no overflow status"},
		{PMU_ROLLS_BACK, "this PMU does not take events back"},
		{~0U, "this PMU lacks a feature that the experiment needs"},
	};
	unsigned missing = (features | PMU_COUNTS) & ~pmu->features;

	if (!features)
		return NULL;
	if (!pmu->driver)
		return "no PMU";
	if ((missing & PMU_INTERRUPTS) && pmu->obstructed)
		return pmi_obstacle(PMI_USUAL);
	for (unsigned i = 0; i < ARRAY_SIZE(reasons); i++)
		if (missing & reasons[i].feature)
			return reasons[i].reason;
	return NULL;
}

const struct pmu_register *pmu_register_at(const struct pmu *pmu, u32 number)
{
	for_each_register(pmu, reg)
		if (reg->number == number)
			return reg;
	return NULL;
}

const struct pmu_counter *pmu_typical_counter(const struct pmu *pmu)
{
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		if (counter->features & PMU_GENERAL)
			return counter;
	return pmu->counters;
}

fault_code control_try_write(const struct pmu_register *reg, u32 number, u64 value)
{
	u64 cleared = ~value & ~reg->held & (reg->writable | reg->tolerated);
	fault_code fault = reg->clear ? register_try_write(reg->clear, cleared) : NO_FAULT;

	return fault ? fault : register_try_write(number, value);
}
