#include "experiments/smp.h"

#include "harness/cpus.h"
#include "kernel/guard.h"
#include "kernel/interrupt.h"

/* After a hang the other CPU may still be using this, so it is not on a stack. */
static struct remote_call {
	void (*function)(struct pmu *pmu);
	bool finished;
	struct abort_reason aborted;
} remote;

bool smp_takes_part(const struct trial *t, unsigned cpu)
{
	const struct pmu *pmu = pmu_of(cpu);

	if (!pmu || pmu_lacks(pmu, PMU_COUNTS))
		return false;
	if (cpu == t->cpu || !pmu->core_wide)
		return true;
	for_each_cpu(other)
		if (cpus_are_siblings(cpu, other) && (other == t->cpu || other < cpu))
			return false;
	return true;
}

bool smp_applies(struct trial *t)
{
	for_each_taking_part(t, cpu)
		if (cpu != t->cpu)
			return true;
	trial_skip(t, "%s", cpu_count() == 1 ? "one CPU" : "no other CPU has counters of its own");
	return false;
}

static void call(void *unused)
{
	(void)unused;
	remote.function(pmu_here());
}

static void call_guarded(void *unused)
{
	remote.finished = guard_call(call, unused, &remote.aborted);
}

void smp_run_on(struct trial *t, unsigned cpu, void (*function)(struct pmu *pmu))
{
	remote.function = function;
	if (!cpu_call(cpu, call_guarded, NULL))
		trial_error(t, "CPU %u does not answer", cpu);
	else if (!remote.finished)
		trial_error(t, "%s at %#lx on CPU %u",
			    remote.aborted.kind == ABORT_FAULT ? fault_name(remote.aborted.fault) : "interrupt storm",
			    (unsigned long)remote.aborted.address, cpu);
	trial_progress(t);
}

void smp_run_on_all(struct trial *t, void (*function)(struct pmu *pmu))
{
	for_each_taking_part(t, cpu)
		smp_run_on(t, cpu, function);
}

void smp_reset(struct pmu *pmu)
{
	pmi_detach();
	pmu_reset(pmu);
}

/* A CPU that is still at work holds this up until the hang alarm, after which the machine is booted again. */
void smp_conclude(struct trial *t)
{
	for_each_cpu(cpu)
		if (cpu != t->cpu)
			cpu_finish_call(cpu);
	smp_run_on_all(t, smp_reset);
}
