/*
 * The model of a POWER processor, as far as its PMU can see: the performance monitor, the time base, the decrementer
 * and the MSR. An instruction takes one tick, unless it is an access. Bits are numbered as by IBM, from the top.
 *
 * Sources: Microwatt's pmu.vhdl, which implements the PMU of ISA 3.0B. Linux 6.12, arch/powerpc/perf and asm/reg.h, for
 * what each processor does otherwise.
 */
#pragma once

#include "lib/sim_settings.h"
#include "sim/power/walk.h"

#define IBM_BIT(n) (1ULL << (63 - (n)))
#define POWER_CYCLES_PER_TICK 4
#define POWER_NEVER (~0ULL)

#define MSR_EE IBM_BIT(48)
#define MSR_PR IBM_BIT(49)
#define MSR_PMM IBM_BIT(61)

enum power_event {
	POWER_NOTHING,
	POWER_CYCLES,
	POWER_INSTRUCTIONS,
	POWER_RUN_CYCLES, /* these two count only while the run latch is set */
	POWER_RUN_INSTRUCTIONS,
	POWER_DISPATCHES,
	/* To count the rest, the model must follow the code (see walk.h). */
	POWER_BRANCHES,
	POWER_BRANCHES_FINISHED,
	POWER_MISPREDICTIONS,
	POWER_LOADS,
	POWER_LOAD_MISSES,
};

/* A trait is a way in which a processor departs from the architecture, by design or by a planted fault. */
enum power_trait {
	TRAIT_LIMITED_5_6,	     /* Linux, PPMU_LIMITED_PMC5_6 */
	TRAIT_ROLLS_BACK,	     /* Linux, check_and_compute_delta */
	TRAIT_ALERTS_EARLY,	     /* Linux, pmc_overflow_power7 */
	TRAIT_ALERTS_ON_EDGE,	     /* Linux, power_pmu_read */
	TRAIT_IGNORES_WRITTEN_ALERT, /* Linux, pmao_restore_workaround */
	TRAIT_UNDER_RADIX_KVM,	     /* no hashed page table, and KVM's costs for a hypercall */
	TRAIT_REFUSES_RADIX,
	TRAIT_NEVER_INTERRUPTS,
	TRAIT_ENABLES_LATE,
	TRAIT_LOSES_BLOCK_AT_TRAP,
	TRAIT_FORGETS_AT_EXIT,
	TRAIT_ALERTS_AT_WAKING,
	TRAIT_STUCK_AFTER_WAKING,
	TRAIT_FORGETS_SIER,
	TRAIT_FORGETS_ALERT,
	TRAIT_BOOTS_RUNNING,
	TRAIT_LACKS_ISA_31_REGISTERS,
	TRAIT_USER_NUMBERS_APART,
	TRAIT_IGNORES_USER_MASKS,
	TRAIT_IGNORES_PMCCEXT,
	TRAIT_GROUP_B_WRITABLE,
	TRAIT_REFUSES_AS_ILLEGAL,
	TRAIT_OBEYS_ONLY_FC,
	TRAIT_IGNORES_C56RUN,
	TRAIT_MMCR0_HIDES_MMCR2,
	TRAIT_MIXES_UP_EVENTS,
	TRAIT_SKIPS_MTMSRD,
	TRAIT_SELECT_DOES_NOT_ARM,
	TRAIT_ALERTS_ONE_SHORT,
	TRAIT_IGNORES_PMAE,
	TRAIT_FREEZE_NEEDS_PMAE,
	TRAIT_FREEZES_LATE,
	TRAIT_LATCHES_INTERRUPT,
	TRAIT_INTERRUPT_CLEARS_PMAO,
	TRAIT_IGNORES_TBSEL,
	TRAIT_SAMPLES_ON,
	TRAIT_SAMPLES_NO_STATE,
	TRAIT_FCH_FREEZES_GUEST,
	TRAIT_COUNTS_HOST,
	TRAIT_EXIT_SETS_LATCH,
	TRAIT_WRITE_DROPS_CYCLES,
	TRAIT_TRUSTS_PROBLEM_STATE,
	TRAIT_KEEPS_PMAE,
	TRAIT_IGNORES_FCECE,
	TRAIT_IGNORES_EE,
	TRAIT_SHARES_ENABLES,
};

struct power_selection {
	u8 counters; /* bit 0 is PMC1; none ends a list */
	u8 unit, select;
	enum power_event event;
};

struct power_cpu {
	const char *name;
	u32 pvr;
	unsigned generation;
	u64 traits;
	const struct power_selection *selections;
};

struct power_model {
	const struct power_cpu *cpu;
	u64 traits;
	unsigned counters;
	u64 read_cost, user_read_cost, write_cost, interrupt_cost, skid;
	bool noisy;
	u64 random;

	u64 state; /* the MSR */
	u64 srr[2], sprg3;
	u64 time_base, decrementer_zero;
	bool run_latch;

	u32 pmc[8];
	u32 speculative[8]; /* speculative events that will bring the next alert forward */
	u64 mmcr0, mmcr1, mmcr2, mmcr3, mmcra, siar, sdar, sier[3];
	u64 enables;		    /* PMC1CE and PMCjCE, as the counters see them */
	enum power_event events[8]; /* what each counter counts at this moment */
	unsigned running;	    /* a bit for each that counts something */
	bool needs_walk, interrupting;
	/* Only faults set these. They stand for a copy of some state that is not kept up to date. */
	bool stuck, unarmed, overlooks_fc;
	unsigned wakings;
	u32 settled[8]; /* the counters at the last access to the monitor */
	u64 skid_left;
	u64 address; /* of the next instruction, when the model last looked */
};

static inline bool has(const struct power_model *model, enum power_trait trait)
{
	return model->traits & BIT(trait);
}

/* Returns false, with the reason, for a model, fault or key that POWER does not have. */
bool power_model_start(struct power_model *model, const struct sim_settings *settings, char *why, size_t why_size);

/* Completes so many instructions. The walk, which may be NULL, says of what kind they are. */
void power_run(struct power_model *model, struct walk *walk, u64 instructions, bool ends_in_trap);
/* Spends so many ticks, and with `completes` also completes one instruction. */
void power_spend(struct power_model *model, u64 ticks, bool completes);
void power_set_state(struct power_model *model, u64 state);

/* Returns the vector of the interrupt that is due now, or 0. */
unsigned power_interrupt(const struct power_model *model);
/* Takes note that it is being delivered. */
void power_deliver(struct power_model *model, unsigned vector);
/* Returns how many instructions can certainly complete before an interrupt is due. */
u64 power_quiet_instructions(const struct power_model *model);

enum power_access {
	POWER_ALLOWED,
	POWER_PRIVILEGED,
	POWER_ILLEGAL,
	POWER_UNAVAILABLE,
};

/* Enables interrupts and sleeps, counting nothing, until there is one. */
enum power_access power_rest(struct power_model *model);
/* Spends the time of a hypercall, in which nothing counts. */
void power_hypercall(struct power_model *model, u64 number);

bool power_models_spr(unsigned spr);
/* These perform a whole mfspr or mtspr. A read of a register that this processor lacks leaves *value as it is. */
enum power_access power_read(struct power_model *model, unsigned spr, u64 *value);
enum power_access power_write(struct power_model *model, unsigned spr, u64 value);
