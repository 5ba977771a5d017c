#include "harness/script/visit.h"

#include "harness/place.h"
#include "harness/script/arch.h"
#include "kernel/cpu.h"
#include "kernel/guard.h"
#include "kernel/state.h"
#include "kernel/time.h"
#include "pmu/counter.h"

/* This is well below what the guard takes for a storm. */
#define INTERRUPTS_WHILE_WAITING 1000

/* After a hang the other CPU may still be using this, so it is not on a stack. */
static struct visit {
	struct trial *t;
	enum script_outcome (*function)(bool first);
	struct script_reply *reply;
	enum script_outcome outcome;
	volatile unsigned interrupts_at_home;
	volatile bool under_way;
} visit;

static bool visited[CPUS_MAX];
/* The CPU that is in the handler, plus 1. */
static unsigned handling;

/* Threads that share one set of registers would reset each other's. */
static void reset_own_pmu(const struct trial *t)
{
	if (!pmu_here()->core_wide || !cpus_are_siblings(cpu_index(), t->cpu))
		pmu_reset(pmu_here());
}

static void run_guarded(void *unused)
{
	bool first = !visited[cpu_index()];

	(void)unused;
	visited[cpu_index()] = true;
	if (first)
		reset_own_pmu(visit.t);
	script_set_up();
	interrupts_enable(true);
	visit.outcome = visit.function(first);
}

/* The hang alarm comes along, since only the CPU that runs the script can abandon it. */
static void arrive(void *unused)
{
	struct abort_reason aborted;

	cpu_state_save();
	trial_move_alarm();
	visit.t->pmu = pmu_here();

	bool finished = guard_call(run_guarded, unused, &aborted);

	interrupts_enable(false);

	const char *slip = cpu_state_restore();

	alarm_stop();
	if (finished && !slip)
		return;
	__atomic_store_n(&handling, 0, __ATOMIC_RELEASE);
	if (slip || aborted.kind == ABORT_FAULT)
		script_decline(visit.reply, SCRIPT_BROKEN, "%s", slip ? slip : abort_fault_text(&aborted));
	else
		script_decline(visit.reply, SCRIPT_BROKEN, "%s at %s on CPU %u",
			       aborted.kind == ABORT_HANG ? "hang" : "interrupt storm", place_text(aborted.address),
			       cpu_index());
	visit.outcome = SCRIPT_BROKEN;
}

/*
 * CPUs need their interrupt controllers to call each other, so each has its state put back before it hands over. That
 * also frees the one place where a state is saved.
 */
static enum script_outcome go_and_wait(unsigned cpu)
{
	struct pmu *own = visit.t->pmu;

	alarm_stop();
	interrupts_enable(false);

	const char *slip = cpu_state_restore();

	visit.under_way = true;

	bool answered = !slip && cpu_call(cpu, arrive, NULL);

	cpu_state_save();
	visit.under_way = false;
	visit.t->pmu = own;
	trial_move_alarm();
	script_set_up();
	interrupts_enable(true);
	if (slip)
		return script_decline(visit.reply, SCRIPT_BROKEN, "%s", slip);
	if (!answered)
		return script_decline(visit.reply, SCRIPT_BROKEN, "CPU %u does not answer", cpu);
	if (visit.interrupts_at_home >= INTERRUPTS_WHILE_WAITING)
		return script_decline(visit.reply, SCRIPT_BROKEN, "interrupt storm on CPU %u, while it waited",
				      cpu_index());
	return visit.outcome;
}

enum script_outcome script_visit(struct trial *t, u64 cpu, enum script_outcome (*function)(bool first),
				 struct script_reply *reply)
{
	if (cpu >= CPUS_MAX)
		return script_decline(reply, SCRIPT_BROKEN, "CPUs are numbered from 0 to %u, not %lld", CPUS_MAX - 1,
				      (s64)cpu);
	if (cpu >= cpu_count())
		return script_decline(reply, SCRIPT_UNAVAILABLE, "there is no CPU %llu: the last that runs is CPU %u",
				      cpu, cpu_count() - 1);
	if (cpu == cpu_index())
		return function(false);
	visit = (struct visit){.t = t, .function = function, .reply = reply};
	return go_and_wait((unsigned)cpu);
}

static void clear_up(void *trial)
{
	timer_stop();
	pmi_detach();
	reset_own_pmu(trial);
}

void script_end_visits(struct trial *t)
{
	__atomic_store_n(&handling, 0, __ATOMIC_RELEASE);
	for_each_cpu(cpu) {
		if (visited[cpu] && !cpu_call(cpu, clear_up, t))
			trial_error(t, "CPU %u does not answer", cpu);
		visited[cpu] = false;
	}
}

/* The waiting CPU has no saved state to fall back on, so a storm there is ended before the guard can trip. */
static bool storms_at_home(bool made_progress)
{
	if (!visit.under_way || cpu_index() != visit.t->cpu)
		return false;
	visit.interrupts_at_home = made_progress ? 0 : visit.interrupts_at_home + 1;
	if (visit.interrupts_at_home < INTERRUPTS_WHILE_WAITING)
		return false;
	pmi_detach();
	return true;
}

bool script_handler_enter(bool made_progress)
{
	const unsigned own = cpu_index() + 1;

	if (cpu_count() == 1)
		return true;
	if (storms_at_home(made_progress))
		return false;
	for (unsigned holder = 0;
	     !__atomic_compare_exchange_n(&handling, &holder, own, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED) &&
	     holder != own;
	     holder = 0)
		cpu_relax();
	return true;
}

void script_handler_leave(void)
{
	__atomic_store_n(&handling, 0, __ATOMIC_RELEASE);
}
