#include "harness/strays.h"

#include "harness/experiment.h"
#include "kernel/interrupt.h"
#include "lib/text.h"

/* Only one experiment runs at a time. */
static volatile unsigned interrupts;
static u64 status_before;

static bool in_group(const struct trial *t, const char *prefix)
{
	return text_after(t->experiment->name, prefix) != NULL;
}

/* A counter that firmware holds may interrupt with good cause. */
static bool is_watched(const struct trial *t)
{
	for_each_in_set(t->pmu, counter, ALL_COUNTERS)
		if (counter->held)
			return false;
	return (t->pmu->features & PMU_INTERRUPTS) && !(t->experiment->needs & PMU_INTERRUPTS) &&
	       (in_group(t, "register.") || in_group(t, "count.") || in_group(t, "shrink."));
}

/* The other two groups wrap counters and set status bits on purpose. */
static u64 overflow_bits(const struct trial *t)
{
	u64 status = 0;

	if (t->pmu->global_status && in_group(t, "count."))
		register_try_read(t->pmu->global_status, &status);
	return status & global_bits(t->pmu, ALL_COUNTERS);
}

static bool note_interrupt(const struct interrupted *at)
{
	if (!at->maskable && pmi_is_nmi)
		return false;
	interrupts++;
	pmi_detach();
	return true;
}

/* By a vector, the PMU's interrupt cannot be taken for another device's NMI. */
void strays_watch(struct trial *t)
{
	if (!is_watched(t))
		return;
	interrupts = 0;
	status_before = overflow_bits(t);
	pmi_attach(pmi_obstacle(PMI_VECTOR) ? PMI_USUAL : PMI_VECTOR, note_interrupt);
}

void strays_report(struct trial *t)
{
	if (!is_watched(t))
		return;
	u64 status = overflow_bits(t) & ~status_before;

	if (!interrupts && !status)
		return;
	trial_case(t, 0);
	t->event = NULL;
	t->doubt = NULL;
	check_explain(t, "no-overflow",
		      "The PMU signalled an overflow, though no counter came near one that asked for it. perf takes "
		      "false samples, or the kernel reports unknown NMIs.");
	check_that(t, "no-overflow", false, "none", "%u interrupts, status %#llx", interrupts, status);
}
