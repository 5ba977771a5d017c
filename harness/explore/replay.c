#include "harness/explore/replay.h"

#include "harness/patience.h"
#include "kernel/guard.h"
#include "pmu/counter.h"
#include "pmu/driver.h"

/* No sequence has this many interrupts, so the handler ends a storm there. */
#define INTERRUPTS_MAX (2 * SEQUENCE_STEPS_MAX)
/* These take three quarters of the instructions that the reference allows a step, and leave the rest to the step. */
#define SLOW_PASSES (EXPLORE_STEP_EVENTS * 3 / 8)

/* Only one experiment runs at a time. */
static struct reference reference;
static volatile u64 interrupts;
/* For each register: what the driver would have in it to run every configured counter, and what we last wrote. */
static struct shadow {
	u64 running, written;
	bool touched;
} shadows[PMU_REGISTERS_MAX];

/* It reloads, acknowledges and unmasks nothing, like a script's handler, but it must end a level. */
static bool count_interrupt(const struct interrupted *at)
{
	(void)at;
	if (++interrupts == INTERRUPTS_MAX)
		pmi_detach();
	pmu_end_level();
	return true;
}

static struct shadow *shadow_of(const struct pmu_register *reg)
{
	struct shadow *shadow = &shadows[reg - reference.sequence->pmu->registers];

	if (!shadow->touched)
		*shadow = (struct shadow){register_idle_value(reg), register_idle_value(reg), true};
	return shadow;
}

static void plan(struct played_step *played, u32 number, u64 value)
{
	if (played->count == PLAYED_WRITES_MAX)
		__builtin_trap();
	played->writes[played->count++] = (struct register_write){number, value};
}

static void plan_control(struct played_step *played, const struct sequence_step *step, u32 number, bool opened)
{
	const struct pmu_register *reg = pmu_register_at(reference.sequence->pmu, number);
	struct shadow *shadow = shadow_of(reg);
	u64 value = reference_gated(&reference, number, shadow->running, opened ? step : NULL);
	u64 dropped = reg->clear ? shadow->written & ~value : 0, added = value & ~shadow->written;
	bool by_alias = step->by_alias && reg->alias && !(reg->indirect && step->action == ACT_GATED);

	if (dropped)
		plan(played, reg->clear, dropped);
	if (dropped ? added : value != shadow->written || step->action != ACT_CONFIGURE)
		plan(played, by_alias ? reg->alias : number, value);
	shadow->written = value;
}

/* Returns the number of the register whose value this write of the driver's changes. */
static u32 follow(const struct pmu *pmu, struct register_write write)
{
	for_each_register(pmu, reg) {
		if (reg->number == write.number) {
			shadow_of(reg)->running = write.value | (reg->clear ? shadow_of(reg)->running : 0);
			break;
		}
		if (reg->clear == write.number) {
			shadow_of(reg)->running &= ~write.value;
			return reg->number;
		}
	}
	return write.number;
}

/* The driver would stop the counter first. We write only where it would end up, and leave stopping to the gates. */
static void plan_configure(struct played_step *played, struct pmu_counter *counter, const struct sequence_step *step)
{
	struct pmu *pmu = reference.sequence->pmu;
	struct register_list list;

	counter->setting = (struct pmu_setting){pmu->events[step->event], step->rings, .interrupt = step->interrupt};
	pmu->running |= counter_bit(counter);
	list.count = 0;
	pmu->driver->configure(pmu, counter, &list);
	pmu->driver->transition(pmu, 0, pmu->running, &list);
	for (unsigned i = 0; i < list.count; i++)
		list.writes[i].number = follow(pmu, list.writes[i]);
	for (unsigned i = 0; i < list.count; i++)
		plan_control(played, step, list.writes[i].number, false);
}

static void plan_writes(struct played_step *played, const struct sequence_step *step)
{
	const struct pmu *pmu = reference.sequence->pmu;
	struct pmu_counter *counter = step_counter(reference.sequence, step);

	switch (step->action) {
	case ACT_CONFIGURE:
		plan_configure(played, counter, step);
		break;
	case ACT_WRITE:
	case ACT_WRITE_EXCESS:
		for (unsigned times = pmu->features & PMU_WRITE_TWICE ? 2 : 1; times; times--)
			plan(played, counter->writes[step->way].number, step->value);
		break;
	case ACT_GATED:
		plan_control(played, step, counter->gates[step->way].number, true);
		__attribute__((fallthrough));
	case ACT_OPEN:
	case ACT_SHUT:
		plan_control(played, step, counter->gates[step->way].number, false);
		break;
	case ACT_SET_STATUS:
		plan(played, pmu->global_status_set, global_bits(pmu, step->counters));
		break;
	case ACT_REWRITE:
		plan_control(played, step, step->reg->number, false);
		break;
	case ACT_SCRIBBLE:
		shadow_of(step->reg)->running = step->value;
		plan_control(played, step, step->reg->number, false);
		break;
	case ACT_SET_RESERVED:
		plan(played, step->reg->number, shadow_of(step->reg)->written ^ step->value);
		break;
	default:
		break;
	}
}

/* Where an overflow changes a control register, as POWER's clears MMCR0[PMAE], we no longer know what that holds. */
static struct expectation allowed_register(const struct pmu_register *reg)
{
	const struct pmu *pmu = reference.sequence->pmu;
	u64 mask = reg->writable & ~reg->doubtful, value = shadow_of(reg)->written & mask;

	if (reference.possible_interrupts && pmu->driver->acknowledge && !pmu->global_status)
		return (struct expectation){0};
	return (struct expectation){0, mask, value, value, true};
}

/* All thinking comes first, so that a running counter sees little of it. */
static void plan_all(struct replay *r, const struct sequence *sequence)
{
	for (unsigned i = 0; i < sequence->pmu->register_count; i++)
		shadows[i].touched = false;
	reference_start(&reference, sequence);
	for (unsigned i = 0; i < sequence->count; i++) {
		const struct sequence_step *step = &sequence->steps[i];
		struct played_step *played = &r->steps[i];

		played->count = 0;
		played->allowed = reference_step(&reference, step);
		played->traits = reference.traits;
		plan_writes(played, step);
		if (step->action == ACT_READ_REGISTER || step->action == ACT_SCRIBBLE)
			played->allowed = allowed_register(step->reg);
	}
}

static void judge(struct replay *r, u64 seen, enum mismatch if_less, enum mismatch if_more)
{
	const struct expectation *allowed = &r->steps[r->played - 1].allowed;
	u64 value = (seen - allowed->base) & allowed->mask;

	r->seen = seen;
	r->judged[if_less] += allowed->least != 0;
	r->judged[if_more] += allowed->mask && (if_less != if_more || !allowed->least);
	if (allowed->bitwise ? (allowed->least & ~value) != 0 : value < allowed->least)
		r->mismatch = if_less;
	else if (allowed->bitwise ? (value & ~allowed->most) != 0 : value > allowed->most)
		r->mismatch = if_more;
}

static void judge_refusal(struct replay *r, fault_code fault)
{
	r->judged[MISMATCH_FAULT]++;
	if (fault == NO_FAULT)
		r->mismatch = MISMATCH_FAULT;
}

/* Whatever the count, no bit above the route's width may be set. */
static void read_counter(struct replay *r, struct played_step *played, const struct pmu_route *route)
{
	u64 value = route_read(route), excess = ~low_bits(route->bits);

	if (value & excess)
		played->allowed = (struct expectation){.mask = excess, .bitwise = true};
	judge(r, value, MISMATCH_COUNT, MISMATCH_COUNT);
}

/* Some drivers read the hardware for this, so it cannot be planned. */
static void acknowledge(struct played_step *played, counter_set counters)
{
	struct register_list list;

	list.count = 0;
	pmu_list_acknowledge(counters, &list);
	for (unsigned i = 0; i < list.count; i++)
		plan(played, list.writes[i].number, list.writes[i].value);
	register_list_apply(&list);
}

static void play(struct replay *r, const struct sequence_step *step, struct played_step *played)
{
	switch (step->action) {
	case ACT_RUN:
		workload_run_counted(step->workload, (unsigned long)step->value, 0, step->user);
		break;
	case ACT_GATED:
		workload_run_gated(step->workload, (unsigned long)step->value, played->writes[0], played->writes[1],
				   step->user);
		break;
	case ACT_HALT:
		halt_for(step->value);
		break;
	case ACT_ACKNOWLEDGE:
		acknowledge(played, step->counters);
		break;
	case ACT_UNMASK:
		pmi_unmask();
		break;
	case ACT_SET_RESERVED:
	case ACT_WRITE_EXCESS:
		judge_refusal(r, register_try_write(played->writes[0].number, played->writes[0].value));
		break;
	case ACT_READ_ABSENT:
		judge_refusal(r, direct_try_read((u32)step->value, &r->seen));
		break;
	case ACT_READ:
		read_counter(r, played, &step_counter(r->sequence, step)->reads[step->way]);
		break;
	case ACT_READ_STATUS:
	case ACT_COUNT_INTERRUPTS:
		judge(r, step->action == ACT_READ_STATUS ? register_read(r->sequence->pmu->global_status) : interrupts,
		      MISMATCH_OVERFLOW_MISSING, MISMATCH_OVERFLOW_SPURIOUS);
		break;
	default:
		r->judged[MISMATCH_FAULT] += played->count;
		for (unsigned i = 0; i < played->count; i++)
			register_write(played->writes[i].number, played->writes[i].value);
		if (step->action == ACT_READ_REGISTER || step->action == ACT_SCRIBBLE)
			judge(r, register_read(step->reg->number), MISMATCH_REGISTER, MISMATCH_REGISTER);
	}
}

static void play_all(void *argument)
{
	struct replay *r = argument;

	while (r->played < r->sequence->count && r->mismatch == MISMATCH_NONE) {
		if (r->sequence->slow)
			workload_run(&workload_loop, SLOW_PASSES);
		r->played++;
		play(r, &r->sequence->steps[r->played - 1], &r->steps[r->played - 1]);
	}
}

/* This does what pmu_reset() does, for the few registers that the sequence wrote. */
static void put_back(void *argument)
{
	const struct sequence *sequence = argument;
	struct pmu *pmu = sequence->pmu;

	for_each_register(pmu, reg) {
		struct shadow *shadow = &shadows[reg - pmu->registers];

		if (!shadow->touched || shadow->written == register_idle_value(reg))
			continue;
		if (reg->clear)
			register_write(reg->clear, shadow->written & ~register_idle_value(reg));
		else
			register_write(reg->number, register_idle_value(reg));
	}
	pmu->running = 0;
	/* Before POWER8, PMC5 and PMC6 run together. */
	for_each_in_set(pmu, counter,
			sequence->counters |
				(sequence->shares_controls ? pmu_counters_with(pmu, PMU_FIXED | PMU_WRITABLE) : 0)) {
		counter->setting = (struct pmu_setting){0};
		pmu_write(counter, 0);
	}
	for (u64 waited = 0; reference.unsettled && waited < sequence->skid; waited += SKID_ALLOWANCE)
		await_stragglers();
	pmu_acknowledge(reference.may_be_set);
}

enum mismatch replay(struct trial *t, struct replay *r, const struct sequence *sequence)
{
	struct abort_reason aborted;

	trial_progress(t);
	r->sequence = sequence;
	r->mismatch = MISMATCH_NONE;
	r->played = 0;
	r->fault = NO_FAULT;
	plan_all(r, sequence);
	interrupts = 0;
	if (t->pmu->features & PMU_INTERRUPTS)
		pmi_attach(sequence->delivery, count_interrupt);
	if (!guard_call(play_all, r, &aborted)) {
		r->mismatch = MISMATCH_FAULT;
		r->fault = aborted.fault;
		if (!fault_is_refused_access(aborted.fault, aborted.address))
			trial_error(t, "unexpected %s at %#lx", fault_name(aborted.fault),
				    (unsigned long)aborted.address);
	}
	r->traits = r->played ? r->steps[r->played - 1].traits : 0;
	/* A PMU that has departed from the reference may be in any state. */
	if (!guard_call(put_back, (void *)sequence, &aborted) || r->mismatch != MISMATCH_NONE)
		pmu_reset(t->pmu);
	return r->mismatch;
}
