/* A sequence is a few operations on a few counters, with readings between them. */
#pragma once

#include "harness/trial.h"
#include "harness/workload.h"

#define SEQUENCE_COUNTERS_MAX 4
#define SEQUENCE_STEPS_MAX 72

enum action {
	ACT_CONFIGURE, /* gives the counter its `event`, `rings` and `interrupt`, even while it runs */
	ACT_WRITE,     /* writes `value` to the counter, by the route `way` */
	ACT_OPEN,      /* these two work the gate `way` of each counter, in one write */
	ACT_SHUT,
	ACT_RUN,   /* runs `value` passes of the workload */
	ACT_GATED, /* does so between an ACT_OPEN and an ACT_SHUT, with next to nothing else in between */
	ACT_HALT,  /* for `value` microseconds */
	ACT_ACKNOWLEDGE,
	ACT_SET_STATUS,
	ACT_UNMASK,
	ACT_REWRITE,  /* writes to the register what it holds already */
	ACT_SCRIBBLE, /* writes `value` to the selector of a counter that is not in the sequence, and reads it back */
	/* These three must fault, and change nothing. */
	ACT_SET_RESERVED, /* flips the bits `value` of the register, one of which is reserved */
	ACT_WRITE_EXCESS, /* `value` is wider than the counter, and goes by the route `way` */
	ACT_READ_ABSENT,  /* `value` is the number of a direct route that no counter has */
	/* These are the readings. */
	ACT_READ, /* the counter, by the route `way` */
	ACT_READ_REGISTER,
	ACT_READ_STATUS,
	ACT_COUNT_INTERRUPTS,
};

/* Each step makes sense whatever came before it, so that any may be left out. */
struct sequence_step {
	enum action action;
	counter_set counters;
	unsigned way;
	enum event_id event;
	unsigned rings;
	bool interrupt, user;
	bool by_alias; /* a control register that has a second number is written by that */
	u64 value;
	const struct workload *workload;
	const struct pmu_register *reg;
};

/* At the start the PMU is reset, and each counter's first gate is shut. */
struct sequence {
	struct pmu *pmu;
	counter_set counters;
	enum pmi_delivery delivery;
	u64 skid; /* an overflow must have shown after so many more events */
	/* Where counters share their filters and their interrupt enable, the sequence gives them all the same. */
	bool shares_controls, interrupts;
	bool slow; /* each step takes longer than it would in a script */
	unsigned count;
	struct sequence_step steps[SEQUENCE_STEPS_MAX];
};

/* Returns the counters that a sequence can use. */
counter_set sequence_counters(const struct pmu *pmu);
/* Fills in all but the PMU and the skid. `number` chooses the first counter, so that each has its turn. */
void sequence_generate(struct trial *t, struct sequence *sequence, u64 seed, unsigned number, unsigned length);

static inline bool user_may_run(const struct pmu *pmu, const struct workload *workload)
{
	return (pmu->features & PMU_FILTERS) &&
	       (!workload->special || (workload->user_may_run && workload->user_may_run()));
}

static inline bool step_must_fault(const struct sequence_step *step)
{
	return step->action >= ACT_SET_RESERVED && step->action <= ACT_READ_ABSENT;
}

static inline struct pmu_counter *step_counter(const struct sequence *sequence, const struct sequence_step *step)
{
	return pmu_first(sequence->pmu, step->counters);
}
