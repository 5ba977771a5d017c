/* One CPU's PMU as its driver describes it: the facts that experiments test, and that pmu/counter.h works from. */
#pragma once

#include "kernel/register.h"
#include "pmu/event.h"

#define PMU_COUNTERS_MAX (sizeof(counter_set) > 4 ? 33U : 32U)
#define PMU_REGISTERS_MAX 96
#define PMU_ROUTES_MAX 4
#define PMU_GATES_MAX 4

enum pmu_feature {
	/* These are features of a counter. */
	PMU_COUNTS = 1 << 0,  /* ours to use: every counter but those that firmware holds */
	PMU_GENERAL = 1 << 1, /* has an event selector */
	PMU_FIXED = 1 << 2,   /* counts one event only */
	PMU_WRITABLE = 1 << 3,
	PMU_FREEZABLE = 1 << 4, /* can be stopped */
	PMU_FILTERS = 1 << 5,	/* can tell privileged from user code */
	PMU_INTERRUPTS = 1 << 6,
	PMU_QUALIFIERS = 1 << 7, /* has x86's counter mask, invert and edge */
	/* These are features of the whole PMU. */
	PMU_STATUS = 1 << 8,	      /* latches overflows until they are acknowledged */
	PMU_MASKS_ON_PMI = 1 << 9,    /* each interrupt sets the mask in LVTPC */
	PMU_ROLLS_BACK = 1 << 10,     /* is documented to take back speculative events */
	PMU_WRITE_TWICE = 1 << 11,    /* one write to a live counter may not take */
	PMU_UNADVERTISED = 1 << 12,   /* inferred from the CPU model, so a hypervisor may well not supply it */
	PMU_PMI_AT_NEXT = 1 << 13,    /* interrupts at the event after the wrap, so a stop on 0 leaves no interrupt */
	PMU_ALERTS_ON_EDGE = 1 << 14, /* an overflow while a handler runs may never interrupt */
	PMU_LEVEL = 1 << 15, /* the interrupt lasts for as long as a counter that asks for it has its status bit */
	PMU_ONLY_REARMS = 1 << 16, /* after a reload, the driver's acknowledge() does no more than quick_rearm() */
	/* Each of these marks a behaviour that the vendor's manual does not promise. */
	PMU_PLAIN_EDGE = 1 << 17,    /* edge detection may ignore the counter mask and the invert bit */
	PMU_STATUS_BY_PMI = 1 << 18, /* a counter that does not interrupt may not set its status bit */
};

/* A counter with these features can be loaded with a period, and interrupts at its end. */
#define PMU_SAMPLES (PMU_WRITABLE | PMU_FREEZABLE | PMU_INTERRUPTS)

enum ring {
	RING_KERNEL = 1,
	RING_USER = 2,
	RING_ALL = 3,
};

struct pmu_setting {
	struct pmu_event event;
	unsigned rings; /* none: the counter is idle */
	bool interrupt;
	u8 threshold;
	bool invert, edge;
};

/* A route is one way to read or write a counter: an instruction, and a register's number. */
struct pmu_route {
	const char *name; /* as cost metrics are named: rdpmc, rdmsr, mfspr, ... NULL ends a list */
	u32 number;
	bool direct;	    /* it is read by direct_read(), as RDPMC is, and not by register_read() */
	u8 bits;	    /* if fewer than the width, a write extends their sign and a read gives only these */
	bool excess_faults; /* a write with bits above the width must fault */
};

/* A gate is one way to stop a running counter: clear the `mask` bits of a register, or set them. */
struct pmu_gate {
	const char *name; /* NULL ends a list */
	u32 number;
	u64 mask;
	bool stops_when_set;
	bool shared; /* it stops other counters too */
};

struct pmu_counter {
	char name[12];
	unsigned index; /* in pmu->counters */
	unsigned slot;	/* the hardware's own number, among counters of its kind */
	unsigned features;
	unsigned width;
	unsigned overflow_bit; /* it overflows on reaching 2 to this power: the width on x86, 31 on POWER */
	u32 selector;	       /* the register that picks its event, if it has one */
	u64 status_bit;	       /* in the global control and status registers, if there are any */
	bool held;	       /* firmware left it running */
	bool drops_excess;     /* a write route without `excess_faults` takes all 64 bits, and ignores those too many */
	u64 boot_value;
	struct pmu_setting setting;
	/* pmu_read() and pmu_write() take the first route of each list, so a driver adds its best one first. */
	struct pmu_route reads[PMU_ROUTES_MAX + 1], writes[PMU_ROUTES_MAX + 1];
	struct pmu_gate gates[PMU_GATES_MAX + 1];
};

enum register_access {
	REGISTER_READ_WRITE,
	REGISTER_READ_ONLY,  /* a write must fault */
	REGISTER_WRITE_ONLY, /* a command, such as clearing status bits */
	REGISTER_ABSENT,     /* belongs to another member of this PMU's family, or another vendor: a read must fault */
};

/*
 * This describes a register other than a counter. pmu_reset() writes `idle` to each writable one, in the order added.
 */
struct pmu_register {
	char name[20];
	const char *kind; /* names the checks on it, so that an erratum can: selector, global-control, ... */
	u32 number;
	u32 alias; /* if not 0, a second number for the same register */
	/* If not 0, a write to `number` only sets bits, and one to this number clears them. See control_try_write(). */
	u32 clear;
	enum register_access access;
	u64 writable;	  /* bits that read back, and are safe to set one at a time on top of `idle` */
	u64 inert;	  /* bits of `writable` that start no counter, whichever are set in whichever registers */
	u64 optional;	  /* other defined bits, which must not fault, but which a hypervisor may drop */
	u64 reserved;	  /* bits whose setting must fault */
	u64 tolerated;	  /* other bits whose setting should not fault; if it does, that only warns */
	u64 doubtful;	  /* bits of `writable` and `reserved` that no vendor text confirms, and that only warn */
	bool unconfirmed; /* no vendor text confirms its faults, so a missing one only warns */
	bool lenient;	  /* it ignores a write that it cannot take; if absent, it may read 0 */
	bool indirect;	  /* an access by its alias takes several instructions, so a window cannot make one */
	bool shared;	  /* also serves other ends, or a sibling thread: pmu_reset() leaves it alone */
	u64 idle;
	u64 power_on, power_on_mask; /* what those bits hold after a reset of the machine */
	u64 held;		     /* bits that serve firmware's counters, and keep their boot value */
	u64 explained;		     /* bits that the part or its firmware may set, without our doing */
	u64 reported;		     /* bits that were left over after an experiment, and have been reported */
	u64 boot_value;
	fault_code boot_fault;
};

struct pmu_driver;

struct pmu {
	const struct pmu_driver *driver; /* NULL if there is no PMU */
	const char *name;		 /* intel-arch, amd, p6, power7, none, ... */
	const char *absence;		 /* with no PMU: the likely cause and the remedy */
	const void *model;		 /* the driver's own table */
	unsigned version;
	unsigned features; /* its own, and those of every counter that is ours */
	bool obstructed;   /* its counters could interrupt, but the machine has no way to take that */
	bool core_wide;	   /* the threads of a core share one set of its registers */
	/* Its counters, and its registers' bits outside `power_on_mask` and `explained`, are 0 until we set them. */
	bool starts_clear;
	bool starts_unknown;	  /* a reset may leave anything in its registers */
	bool replays_by_branches; /* rr counts all branches here, and not just the conditional ones */
	u64 least_period;
	u64 period_step; /* if not 0, periods should be multiples of this */
	unsigned counter_count, register_count;
	/* The numbers of the global registers, which have a bit for each counter. An absent one is 0. */
	u32 global_control, global_status, global_status_clear, global_status_set;
	u32 interrupt_enable;	  /* with PMU_LEVEL: it has a bit for each counter that asks for the interrupt */
	u32 later_global_control; /* if there is none: the one that this family has from version 2 */
	u32 bad_index_bits;	  /* any of these, added to the number of a direct route, must make the read fault */
	/* If not 0, overflows show only when the PMU is touched, so each workload ends by writing 0 here. */
	u32 pacer;
	u64 status_others; /* status bits that are defined, but belong to no counter */
	counter_set running;
	/* The arrays come last, since a member near the start takes less code to reach. */
	struct pmu_event events[EVENT_KINDS];
	struct pmu_counter counters[PMU_COUNTERS_MAX];
	struct pmu_register registers[PMU_REGISTERS_MAX];
	char untested[200]; /* what it advertises and no experiment tests: see pmu_add_untested() */
};

static inline bool register_is_readable(const struct pmu_register *reg)
{
	return reg->access == REGISTER_READ_WRITE || reg->access == REGISTER_READ_ONLY;
}

/* Returns the register's value while no counter of ours runs. */
static inline u64 register_idle_value(const struct pmu_register *reg)
{
	return (reg->boot_value & reg->held) | (reg->idle & ~reg->held);
}

/*
 * Returns the calling CPU's PMU. The first call finds it and records its registers. Call pmu_reset() before using it.
 */
struct pmu *pmu_here(void);
/* Stops and clears every counter that is ours. It ignores faults, which the register experiments report. */
void pmu_reset(struct pmu *pmu);

/* Returns NULL if the PMU has all these features, and otherwise the reason to skip an experiment that needs them. */
const char *pmu_lacks(const struct pmu *pmu, unsigned features);
/* Returns the counters that are ours and have all these features. */
counter_set pmu_counters_with(const struct pmu *pmu, unsigned features);
/* Returns the set's lowest counter after `previous`, which may be NULL. After the last it returns NULL. */
struct pmu_counter *pmu_next(const struct pmu *pmu, const struct pmu_counter *previous, counter_set set);
/* Returns these counters' bits in the global control and status registers. */
u64 global_bits(const struct pmu *pmu, counter_set counters);
const struct pmu_register *pmu_register_at(const struct pmu *pmu, u32 number);
/* Returns the counter whose width and routes stand for the PMU's: the first general one, if there is any. */
const struct pmu_counter *pmu_typical_counter(const struct pmu *pmu);
/* Gives the register this value, by `number`: its own or its alias. A set and clear pair takes two writes. */
fault_code control_try_write(const struct pmu_register *reg, u32 number, u64 value);

static inline enum event_id pmu_replay_event(const struct pmu *pmu)
{
	return pmu->replays_by_branches ? EVENT_BRANCHES : EVENT_CONDITIONAL_BRANCHES;
}

static inline counter_set counter_bit(const struct pmu_counter *counter)
{
	return (counter_set)1 << counter->index;
}

/* Returns the lowest counter of the set, or NULL if it is empty. */
static inline struct pmu_counter *pmu_first(struct pmu *pmu, counter_set set)
{
	return set ? &pmu->counters[__builtin_ctzl(set)] : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarators. */
#define for_each_in_set(pmu, counter, set)                                                                             \
	for (__typeof__(&(pmu)->counters[0]) counter = NULL; (counter = pmu_next(pmu, counter, set)) != NULL;)

#define for_each_register(pmu, reg)                                                                                    \
	for (__typeof__(&(pmu)->registers[0]) reg = (pmu)->registers; reg < (pmu)->registers + (pmu)->register_count;  \
	     reg++)

#define for_each_route(route, list) for (const struct pmu_route *route = (list); route->name; route++)
/* NOLINTEND(bugprone-macro-parentheses) */
