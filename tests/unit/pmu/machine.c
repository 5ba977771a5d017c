#include "tests/unit/pmu/machine.h"

#include <string.h>

#include "kernel/boot_info.h"
#include "kernel/cpu.h"
#include "kernel/interrupt.h"
#include "kernel/options.h"

#define CONTROL 0x100

struct toy toy;
struct boot_info boot_info;

static pmi_handler *attached;

static void configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	(void)pmu, (void)counter, (void)out;
}

static void transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	(void)pmu, (void)from;
	register_list_add(out, CONTROL, to);
}

static struct pmu *blank_pmu(void)
{
	toy = (struct toy){0};
	return memset(pmu_here(), 0, sizeof(struct pmu));
}

struct pmu *toy_reset(unsigned overflow_bit, unsigned features)
{
	static const struct pmu_driver driver = {.configure = configure, .transition = transition};
	static const unsigned features_of[TOY_COUNTERS] = {PMU_SAMPLES | PMU_FILTERS, PMU_WRITABLE | PMU_FREEZABLE, 0};
	struct pmu *pmu = blank_pmu();

	pmu->driver = &driver;
	pmu->features = features;
	pmu->least_period = 1;
	for (unsigned slot = 0; slot < TOY_COUNTERS; slot++) {
		struct pmu_counter *counter = pmu_add_counter(pmu, "toy", slot, TOY_WIDTH, features_of[slot]);

		counter->overflow_bit = overflow_bit;
		pmu_add_route(counter->reads, (struct pmu_route){"read", slot, false, TOY_WIDTH, false});
		pmu_add_route(counter->writes, (struct pmu_route){"write", slot, false, TOY_WIDTH, false});
	}
	return pmu;
}

struct pmu *netburst_reset(struct netburst_cpu cpu)
{
	struct pmu *pmu = blank_pmu();

	toy.netburst = cpu;
	for_each_registered(pmu_drivers, driver)
		if (driver->probe(pmu))
			pmu->driver = driver;
	return pmu;
}

void netburst_add_limits(struct pmu *pmu)
{
	(void)pmu;
}

bool netburst_identify(struct netburst_cpu *cpu)
{
	*cpu = toy.netburst;
	return cpu->model != 0;
}

void toy_count(u64 events)
{
	const struct pmu *pmu = pmu_here();

	for (unsigned slot = 0; slot < TOY_COUNTERS; slot++) {
		if (slot != TOY_LIMITED && !(toy.running & BIT(slot)))
			continue;
		u64 limit = BIT(pmu->counters[slot].overflow_bit);

		if (pmu->counters[slot].setting.interrupt && toy.values[slot] < limit &&
		    toy.values[slot] + events >= limit && !toy.masked) {
			toy.pending = true;
			toy.masked = pmu->features & PMU_MASKS_ON_PMI;
		}
		toy.values[slot] = (toy.values[slot] + events) & low_bits(TOY_WIDTH);
	}
}

void toy_take_nmi(void)
{
	while (toy.pending && !toy.in_handler) {
		toy.pending = false;
		toy.in_handler = true;
		attached(&(struct interrupted){0});
		toy.in_handler = false;
	}
}

static void chance_of_nmi(void)
{
	if (toy.accesses_until_nmi && --toy.accesses_until_nmi == 0)
		toy_take_nmi();
}

u64 register_read(u32 number)
{
	chance_of_nmi();
	u64 value = number < TOY_COUNTERS ? toy.values[number] : 0;

	chance_of_nmi();
	return value;
}

void register_write(u32 number, u64 value)
{
	chance_of_nmi();
	if (number == CONTROL)
		toy.running = value;
	else if (number < TOY_LIMITED)
		toy.values[number] = value;
	chance_of_nmi();
}

fault_code register_try_read(u32 number, u64 *value)
{
	*value = register_read(number);
	return NO_FAULT;
}

fault_code register_try_write(u32 number, u64 value)
{
	register_write(number, value);
	return NO_FAULT;
}

u64 direct_read(u32 number)
{
	return register_read(number);
}

fault_code direct_try_read(u32 number, u64 *value)
{
	return register_try_read(number, value);
}

bool pmi_post(void)
{
	toy.pending |= !toy.cannot_post;
	chance_of_nmi();
	return !toy.cannot_post;
}

void pmi_attach(enum pmi_delivery delivery, pmi_handler *handler)
{
	(void)delivery;
	attached = handler;
}

void pmi_detach(void)
{
	attached = NULL;
}

void pmi_unmask(void)
{
	toy.masked = false;
}

const char *pmi_obstacle(enum pmi_delivery delivery)
{
	(void)delivery;
	return NULL;
}

bool interrupts_enable(bool enable)
{
	chance_of_nmi();
	return enable;
}

bool timer_start(u64 period_ticks, void (*handler)(const struct interrupted *))
{
	(void)period_ticks, (void)handler;
	return false;
}

void timer_stop(void)
{
}

unsigned cpu_index(void)
{
	return 0;
}

void *memory_take(size_t size)
{
	(void)size;
	return NULL;
}

u64 option_number(const char *name, u64 usual, u64 least, u64 most)
{
	(void)name, (void)least, (void)most;
	return usual;
}

const char *pmu_explain_absence(void)
{
	return "none was asked for";
}
