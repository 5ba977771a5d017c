/* What drivers build their descriptions with. */
#include "pmu/driver.h"

#include "kernel/boot_info.h"
#include "kernel/options.h"
#include "lib/format.h"

OPTION("takeover", "0|1", "Use the counters that firmware left running, too");

static char flaw[100];

const char *pmu_driver_flaw(void)
{
	return flaw[0] ? flaw : NULL;
}

/*
 * Returns the index for a new entry. If the table is full it records the flaw and reuses the last entry, which is safe
 * because a flawed description is never used.
 */
static unsigned place_within(unsigned count, unsigned limit, const char *what)
{
	if (count >= limit)
		format(flaw, sizeof(flaw), "adds more than %u %s", limit, what);
	return MIN(count, limit - 1);
}

struct pmu_counter *pmu_add_counter(struct pmu *pmu, const char *prefix, unsigned slot, unsigned width,
				    unsigned features)
{
	pmu->counter_count = place_within(pmu->counter_count, PMU_COUNTERS_MAX, "counters (PMU_COUNTERS_MAX)");
	struct pmu_counter *counter = &pmu->counters[pmu->counter_count];

	format(counter->name, sizeof(counter->name), "%s%u", prefix, slot);
	counter->index = pmu->counter_count++;
	counter->slot = slot;
	counter->features = features | PMU_COUNTS;
	counter->width = counter->overflow_bit = width;
	return counter;
}

void pmu_add_route(struct pmu_route *routes, struct pmu_route route)
{
	unsigned count = 0;

	while (routes[count].name)
		count++;
	routes[place_within(count, PMU_ROUTES_MAX, "routes to a counter (PMU_ROUTES_MAX)")] = route;
}

void pmu_add_gate(struct pmu_counter *counter, struct pmu_gate gate)
{
	unsigned count = 0;

	while (counter->gates[count].name)
		count++;
	counter->gates[place_within(count, PMU_GATES_MAX, "gates to a counter (PMU_GATES_MAX)")] = gate;
}

struct pmu_register *pmu_add_register(struct pmu *pmu, struct pmu_register facts, const char *name, ...)
{
	va_list arguments;

	pmu->register_count = place_within(pmu->register_count, PMU_REGISTERS_MAX, "registers (PMU_REGISTERS_MAX)");
	va_start(arguments, name);
	format_list(facts.name, sizeof(facts.name), name, arguments);
	va_end(arguments);
	pmu->registers[pmu->register_count] = facts;
	return &pmu->registers[pmu->register_count++];
}

void pmu_add_untested(struct pmu *pmu, bool advertised, const char *name)
{
	if (advertised)
		format_append(pmu->untested, sizeof(pmu->untested), "%s%s", pmu->untested[0] ? ", " : "", name);
}

void global_acknowledge(const struct pmu *pmu, counter_set counters, struct register_list *out)
{
	if (pmu->global_status_clear && counters)
		register_list_add(out, pmu->global_status_clear, global_bits(pmu, counters));
}

bool pmu_driver_is_sound(const struct pmu_driver *driver, const struct pmu *pmu)
{
	const char *missing = !pmu->name	    ? "name"
			      : !driver->configure  ? ".configure"
			      : !driver->transition ? ".transition"
						    : NULL;

	if (missing)
		format(flaw, sizeof(flaw), "has no %s", missing);
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		if (!counter->reads[0].name || ((counter->features & PMU_WRITABLE) && !counter->writes[0].name))
			format(flaw, sizeof(flaw), "has no route to %s %s", counter->reads[0].name ? "write" : "read",
			       counter->name);
	return !flaw[0];
}

/* Linux lets its counters interrupt even when they only count (x86_pmu_hw_config), and firmware has no handler. */
bool pmu_kernel_left(bool interrupts)
{
	return boot_info.by_kexec && interrupts;
}

void pmu_hold(struct pmu *pmu, struct pmu_counter *counter, u32 number, u64 bits)
{
	bool taken_over = option_number("takeover", 0, 0, 1);

	counter->held = true;
	if (!taken_over)
		counter->features &= ~(unsigned)PMU_COUNTS;
	for_each_register(pmu, reg) {
		if (reg->number == number) {
			reg->explained |= bits;
			reg->held |= taken_over ? 0 : bits;
		}
	}
}
