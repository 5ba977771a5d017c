/*
 * pebs.buffer: the PEBS buffer interrupts at its threshold, and ends at its maximum.
 *
 * 1. Expect the interrupt and the status bit at the threshold, and not before.
 * 2. Expect no record past the maximum, and no write outside the buffer.
 * 3. Expect no record from a ring or a counter that was not asked for.
 * 4. With the freeze on PMI, expect none after the interrupt.
 *
 * Under a hypervisor, an address that is not the guest's fails.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.8.1.1; Linux's arch/x86/events/intel/ds.c.
 */
#include "experiments/x86/facility.h"
#include "experiments/x86/pebs.h"
#include "harness/patience.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"

static volatile unsigned interrupts;
static volatile u64 acknowledged;

/*
 * It comes by a vector, so that a foreign NMI is not taken for it. From Haswell, it may come again if LVTPC is unmasked
 * before the status is cleared (Linux, intel_pmu_handle_irq).
 */
static bool count_interrupt(const struct interrupted *at)
{
	if (!at->maskable)
		return false;
	acknowledged |= register_read(IA32_PERF_GLOBAL_STATUS) & GLOBAL_STATUS_OVF_DS_BUFFER;
	register_write(IA32_PERF_GLOBAL_OVF_CTRL, acknowledged);
	if (++interrupts < LISTENER_STORM)
		pmi_unmask();
	return true;
}

struct buffer_case {
	const char *name;
	u8 periods, threshold, least, most; /* the last two are records */
	u8 rings;
	bool user, disabled, freezes;
};

#define THRESHOLD 3
#define CAPACITY 4

/* The SDM puts the maximum a byte past the last record, and Linux at its end. So a core may stop one short. */
static const struct buffer_case buffer_cases[] = {
	{"at-threshold", THRESHOLD, THRESHOLD, THRESHOLD, THRESHOLD, RING_KERNEL, false, false, false},
	{"below-threshold", THRESHOLD - 1, THRESHOLD, THRESHOLD - 1, THRESHOLD - 1, RING_USER, true, false, false},
	{"full", CAPACITY + 2, 0, CAPACITY - 1, CAPACITY, RING_ALL, false, false, false},
	{"other-ring", 2, 1, 0, 0, RING_USER, false, false, false},
	{"other-counter", 2, 1, 0, 0, RING_ALL, false, true, false},
	/* The freeze stays asked for until the reset, so this comes last. */
	{"freeze", 3, 1, 1, 1, RING_ALL, false, false, true},
};

static struct pebs_request buffer_request;

/* Returns the global status, with what the handler cleared. */
static u64 fill_buffer(struct pmu_counter *counter, const struct buffer_case *wanted)
{
	const struct pmu_counter *other = pmu_first(pmu_here(), pebs.counters & ~counter_bit(counter));

	buffer_request = (struct pebs_request){counter,		  wanted->rings, PEBS_FIRST_PERIOD, PEBS_PERIOD,
					       wanted->threshold, CAPACITY,	 .basic = true};
	interrupts = 0;
	acknowledged = 0;
	pmi_attach(PMI_VECTOR, count_interrupt);
	pebs_start(&pebs, &buffer_request);
	if (wanted->disabled)
		register_write(IA32_PEBS_ENABLE, other ? other->status_bit : 0);
	pebs_run(&buffer_request, wanted->periods, wanted->user);
	await_stragglers();
	pmi_detach();
	return pebs_stop(&buffer_request) | acknowledged;
}

bool pebs_interrupt_once(struct pmu_counter *counter)
{
	fill_buffer(counter, buffer_cases);
	return interrupts;
}

static void watch_buffer(const void *context)
{
	const struct buffer_case *wanted = context;
	struct pmu_counter *counter = buffer_request.counter;
	u64 status = fill_buffer(counter, wanted);
	bool reached = wanted->threshold && wanted->least >= wanted->threshold;
	unsigned size;

	if (wanted->least && !expect_recorded(pebs_written(&size)))
		return;
	expect_between("records", pebs_count_records(&buffer_request), wanted->least, wanted->most);
	/* No source says the same of every core's signals when the buffer is full. */
	if (!wanted->threshold)
		return;
	expect_equal("interrupt", interrupts, reached);
	expect_bits("status", status & GLOBAL_STATUS_OVF_DS_BUFFER, reached ? GLOBAL_STATUS_OVF_DS_BUFFER : 0);
	if (wanted->least)
		expect_bits("overflow-cleared", status & counter->status_bit, 0);
}

/* overflow.freeze reports a hypervisor that refuses or drops the bit. */
static bool ask_for_freeze(void)
{
	return !register_try_write(IA32_DEBUGCTL, register_read(IA32_DEBUGCTL) | DEBUGCTL_FREEZE_PERFMON_ON_PMI) &&
	       (register_read(IA32_DEBUGCTL) & DEBUGCTL_FREEZE_PERFMON_ON_PMI);
}

static void buffer(struct trial *t)
{
	buffer_request.counter = pebs_open(t);
	check_advise(t, "overflow-cleared",
		     "A record leaves its counter's overflow flagged. Linux ignores that; other handlers may see a "
		     "second sample.");
	for (unsigned i = 0; buffer_request.counter && i < ARRAY_SIZE(buffer_cases); i++) {
		if (buffer_cases[i].freezes && !ask_for_freeze())
			return;
		trial_case(t, .counter = buffer_request.counter, .workload = buffer_cases[i].name);
		if (!attempt(t, watch_buffer, &buffer_cases[i]))
			return;
	}
}

EXPERIMENT(
	"pebs.buffer", buffer, "The PEBS buffer interrupts at its threshold, and ends at its maximum",
	.needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	.meaning = "perf's precise samples are lost or come unasked, or PEBS overwrites memory that is not its own.");
