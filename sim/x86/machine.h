/*
 * The inside of the simulated machine. A small core keeps registers, counters, time and pending interrupts. Everything
 * else is a stack of layers with the same hooks: a PMU family, what a model adds to it, its facilities, noise, and a
 * fault.
 */
#pragma once

#include "lib/registry.h"
#include "sim/x86/facilities.h"
#include "sim/x86/model.h"

/* Counters are numbered as in Intel's global registers. */
#define FIRST_FIXED 32
#define COUNTER_SLOTS 40
#define GENERAL_COUNTERS 0xffffffffULL

#define MAX_REGISTERS 112
#define MAX_LAYERS 5
#define MAX_FACILITIES 3
#define MAX_BANKS 3
#define MAX_PENDING_PMIS 8

#define RING_0 0x1U
#define RINGS_1_TO_3 0xeU
#define ALL_RINGS 0xfU

#define SLOTS_PER_CYCLE 4
#define PER_MILLE 1000

#define for_each_in_set(index, set)                                                                                    \
	for (u64 index##_left = (set), index; index##_left && (((index) = (u64)__builtin_ctzll(index##_left)), true);  \
	     index##_left &= index##_left - 1)

enum event {
	EVENT_NONE,
	EVENT_CYCLES,
	EVENT_REFERENCE_CYCLES,
	EVENT_CLOCKS, /* cycles, halted or not */
	EVENT_SLOTS,
	EVENT_INSTRUCTIONS,
	EVENT_BRANCHES,
	EVENT_CONDITIONAL_BRANCHES,
	EVENT_FAR_TRANSFERS,
	EVENT_MISPREDICTS,
	EVENT_DATA_ACCESSES,
	EVENT_CACHE_MISSES,
	EVENT_LOCKED,
	EVENT_INTERRUPTS,
	EVENT_SMIS,
	EVENT_COUNT,
};

/* A counter's configuration, which its family decodes from the control registers after every write. */
struct counter_config {
	bool enabled;
	bool interrupts;
	enum event event;
	unsigned rings;	    /* a bit for each */
	unsigned threshold; /* above 0: count the cycles with at least this many events */
	bool invert, edge;
};

struct counter {
	u64 value;
	u64 select;
	unsigned width;
	struct counter_config config;
	bool condition_held; /* in the last cycle, for edge detection */
	u64 fault_state;     /* for a planted fault's own use */
};

/* A register's role lets a fault find it without knowing the vendor. */
enum role {
	ROLE_COUNTER,
	ROLE_SELECT,
	ROLE_FIXED_CONTROL,
	ROLE_GLOBAL_CONTROL,
	ROLE_STATUS,
	ROLE_STATUS_CLEAR,
	ROLE_STATUS_SET,
	ROLE_OTHER,
	ROLE_FACILITY, /* PEBS, LBR or metrics */
	ROLE_FOREIGN,  /* not the PMU's: a test may read it but has no reason to write it */
};

enum write_rule {
	WRITE_STRICT,	     /* a bit outside `writable` faults */
	WRITE_LENIENT,	     /* such bits keep their value */
	WRITE_SIGN_EXTENDED, /* from bit 31; EDX is ignored */
	WRITE_FAULTS,
};

struct msr {
	u32 number;
	enum role role;
	enum write_rule rule;
	u64 *storage;
	u64 writable;
	struct counter *counter; /* for ROLE_COUNTER and ROLE_SELECT */
};

/* A bank is a run of MSRs that only hold values. It stays out of the table, which every access searches. */
struct bank {
	u32 first, count, stride;
	u64 *values;
};

/* While any of these bits is set, a facility is on. */
struct facility_switch {
	const u64 *storage;
	u64 bits;
};

enum access_kind {
	ACCESS_RDMSR,
	ACCESS_WRMSR,
	ACCESS_RDPMC,
	ACCESS_APIC_READ,
	ACCESS_APIC_WRITE,
	ACCESS_PCI_READ,
	ACCESS_PCI_WRITE,
};

struct access {
	enum access_kind kind;
	u32 address;
	u64 above_address; /* the upper half of RDPMC's RCX, which hardware ignores */
	u64 value;
	const struct msr *msr;	 /* NULL unless it names an MSR that exists */
	struct counter *counter; /* NULL unless it reads or writes a counter's value */
	u64 previous;		 /* what the MSR held */
	u64 cost;
	enum sim_outcome outcome;
	bool settled; /* by a `before` hook: the core does nothing */
};

enum step_kind {
	STEP_RUN,
	STEP_CPUID,
	STEP_ACCESS, /* one instruction, to a register */
	STEP_INTERRUPT,
	STEP_DELIVERY, /* of a PMI */
	STEP_RECORD,   /* of PEBS */
	STEP_HALT,
	STEP_UNSEEN, /* outside the guest: a host's interrupt, SMM */
};

/* A step is a stretch of time, with the events that happened in it. */
struct step {
	enum step_kind kind;
	unsigned ring;
	u64 ticks;
	u64 retired; /* the guest's instructions, whatever the counters are told */
	u64 events[EVENT_COUNT];
	bool entry_counted; /* the VM entry that ends it has been counted */
};

struct overflow {
	unsigned counter;
	bool sets_status;
	bool interrupts;
	u64 skid;
	bool merges; /* its PMI merges with one that is already on its way */
};

struct lbr_entry;
struct legacy_lbr;
struct record;

/* Every hook is optional, and runs for each layer from the bottom up. */
struct layer {
	void (*boot)(struct sim_cpu *cpu);
	void (*cpuid)(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result);
	void (*before)(struct sim_cpu *cpu, struct access *access);
	void (*after)(struct sim_cpu *cpu, struct access *access);     /* after its effect, before it retires */
	void (*program)(struct sim_cpu *cpu);			       /* sets each counter's config */
	void (*step)(struct sim_cpu *cpu, struct step *step);	       /* before it is counted */
	void (*stepped)(struct sim_cpu *cpu, const struct step *step); /* not for STEP_UNSEEN */
	void (*overflow)(struct sim_cpu *cpu, struct overflow *overflow);
	u64 (*budget)(const struct sim_cpu *cpu);
	u64 (*rdtsc)(const struct sim_cpu *cpu, u64 tsc);
	void (*apic_value)(const struct sim_cpu *cpu, u32 offset, u32 *value);
	void (*migrated)(struct sim_cpu *cpu);
	void (*branch)(struct sim_cpu *cpu, struct lbr_entry *entry); /* before the LBR takes it */
	void (*record)(struct sim_cpu *cpu, struct record *record);   /* before PEBS writes it */
};

struct costs {
	u64 rdpmc, rdmsr, wrmsr, apic, pmi, cpuid;
};

/* A --set key's default and limits. */
struct choice {
	unsigned usual, min, max;
};

#define ONLY(value)                                                                                                    \
	{                                                                                                              \
		value, value, value                                                                                    \
	}

#define NO_APIC                                                                                                        \
	{                                                                                                              \
		SIM_APIC_ABSENT, SIM_APIC_ABSENT, SIM_APIC_XAPIC                                                       \
	}
#define OLD_APIC                                                                                                       \
	{                                                                                                              \
		SIM_APIC_XAPIC, SIM_APIC_ABSENT, SIM_APIC_XAPIC                                                        \
	}
#define MODERN_APIC(usual)                                                                                             \
	{                                                                                                              \
		usual, SIM_APIC_OFF, SIM_APIC_X2APIC_ENABLED                                                           \
	}

/* A part is one version of a model. */
struct part {
	u32 signature;
	u32 last_leaf, last_extended_leaf;
	struct choice counters, width, fixed;
	u32 missing_features; /* of CPUID 1 EDX */
	struct choice pebs, lbr;
	bool has_pebs_format_0; /* which --set cannot ask for */
	const struct legacy_lbr *legacy_lbr;
};

#define FEATURE_CMOV (1U << 15)
#define FEATURE_MMX (1U << 23)
#define FEATURE_SSE (1U << 25)
#define FEATURE_SSE2 (1U << 26)
/* In ECX of leaf 1: FMA, XSAVE, AVX and F16C. And in EBX of leaf 7: BMI1, AVX2 and BMI2. */
#define FEATURES_OF_XSAVE (1U << 12 | 1U << 26 | 1U << 28 | 1U << 29)
#define FEATURES_OF_AVX2 (1U << 3 | 1U << 5 | 1U << 8)
/* P5-class parts lack SSE, SSE2, PAE, SYSENTER, MTRRs, global pages, MCA, PAT, PSE-36, CLFLUSH and FXSAVE. */
#define FEATURES_AFTER_P5 (FEATURE_SSE | FEATURE_SSE2 | 0x010b7840U)

struct model {
	const char *name;
	const char *vendor;
	bool is_32_bit;
	bool has_siblings; /* CPUs 2n and 2n + 1 share a core */
	bool has_svm, has_vmx;
	bool is_hybrid; /* the later half of the CPUs are small cores */
	struct choice version, apic;
	const struct part *parts; /* from the lowest version up */
	struct costs costs;
	const struct layer *layers[MAX_LAYERS - 2];
	/* After boot, these run only while one of their switches is on, or for an access to one of their MSRs. */
	const struct layer *facilities[MAX_FACILITIES];
};

struct sim_machine {
	const struct model *model;
	const struct part *part;
	unsigned version, counters, fixed, width, apic, svm, vmx, pebs, lbr, cpu_count;
	struct costs costs;
	u64 skid, noise_seed;
	bool shows_long_mode, has_pebs;
	const struct sim_dump *dump; /* of the real processor that it stands for, or NULL */
	const struct layer *dump_layers[2];
	/* Both end with NULL. The first leaves out the facilities. */
	const struct layer *plain_layers[MAX_LAYERS + 3], *layers[MAX_LAYERS + MAX_FACILITIES + 3];
};

struct sim_cpu {
	const struct sim_machine *machine;
	const struct layer *const *layers; /* one of the machine's two stacks */
	unsigned index;
	u32 signature;

	u64 present, running; /* sets of counters */
	u64 global_control, status, fixed_control, debug_control, smi_count, microcode;
	unsigned host_counters; /* how many of the hardware's a hypervisor's host keeps */
	bool pmi_masks_lvt, has_tsx;

	unsigned msr_count, bank_count, switch_count;
	struct bank banks[MAX_BANKS];
	struct facility_switch switches[MAX_FACILITIES];

	unsigned ring;
	enum sim_svm_mode svm_mode;
	u64 next_address;
	u64 clock;
	unsigned instructions_per_cycle, cycles_per_mille; /* cycles in 1000 ticks */
	u64 spare_cycles, spare_ticks;			   /* remainders of the conversions */

	u64 pmi_countdowns[MAX_PENDING_PMIS]; /* in instructions */
	unsigned pending_pmis;
	unsigned signals;
	unsigned standing_needs, counter_needs;

	u64 random;	 /* for whatever a model or fault leaves to chance; noise has its own */
	u64 fault_state; /* for a planted fault's own use */

	/* The large members come last, so that most exits touch few pages. */
	struct counter counters[COUNTER_SLOTS];
	struct msr msrs[MAX_REGISTERS];
	u64 msr_values[MAX_REGISTERS]; /* for those that need no name */
	struct pebs pebs;
	struct metrics metrics;
	struct lbr lbr;
};

DECLARE_REGISTRY(sim_models, struct model);

#define MODEL(model_name, arch, pmu, summary, ...)                                                                     \
	REGISTER(sim_models, (&(const struct model){.name = model_name, __VA_ARGS__}));                                \
	CATALOG("target", "sim:" model_name, arch "\t" pmu "\t" summary)

#define CALL_LAYERS(cpu, hook, ...)                                                                                    \
	for (const struct layer *const *layer = (cpu)->layers; *layer; layer++)                                        \
		if ((*layer)->hook)                                                                                    \
	(*layer)->hook(cpu, ##__VA_ARGS__)

#define for_each_register(msr, cpu, wanted_role)                                                                       \
	for (struct msr * (msr) = (cpu)->msrs; (msr) < (cpu)->msrs + (cpu)->msr_count; (msr)++)                        \
		if ((msr)->role == (wanted_role))

static inline u64 counter_mask(const struct counter *counter)
{
	return low_bits(counter->width);
}

static inline unsigned counter_index(const struct sim_cpu *cpu, const struct counter *counter)
{
	return (unsigned)(counter - cpu->counters);
}

static inline bool is_running(const struct sim_cpu *cpu, const struct counter *counter)
{
	return cpu->running & BIT(counter_index(cpu, counter));
}

static inline bool is_read(const struct access *access, enum role role)
{
	return access->kind == ACCESS_RDMSR && access->msr && access->msr->role == role;
}

static inline bool is_write(const struct access *access, enum role role)
{
	return access->kind == ACCESS_WRMSR && access->msr && access->msr->role == role;
}

/* Returns whether the step is an instruction that a real hypervisor would trap and complete for its guest. */
static inline bool is_trapped(const struct step *step)
{
	return step->kind == STEP_CPUID || step->kind == STEP_ACCESS;
}

static inline void settle(struct access *access, enum sim_outcome outcome)
{
	access->outcome = outcome;
	access->settled = true;
}

/* registers.c */
void add_counters(struct sim_cpu *cpu, u64 set, unsigned width);
/* If `storage` is NULL, the register gets a value of its own, which starts at 0. */
struct msr *add_msr(struct sim_cpu *cpu, u32 number, enum role role, enum write_rule rule, u64 *storage, u64 writable);
void add_counter_msr(struct sim_cpu *cpu, u32 number, u64 counter, enum write_rule rule);
void add_select_msr(struct sim_cpu *cpu, u32 number, u64 counter, enum write_rule rule, u64 writable);
void add_bank(struct sim_cpu *cpu, struct bank bank);
void add_switch(struct sim_cpu *cpu, const u64 *storage, u64 bits);
struct msr *find_msr(struct sim_cpu *cpu, u32 number);
/* Directs an RDPMC at this counter. The instruction faults if there is no such counter. */
void choose_counter(struct sim_cpu *cpu, struct access *access, u64 counter);

/* counting.c */
void reprogram(struct sim_cpu *cpu);
void take_step(struct sim_cpu *cpu, struct step *step);
void add_to_counter(struct sim_cpu *cpu, unsigned index, u64 events);
/* Returns a number of instructions that cannot take the counter more than one event past so many. */
u64 instructions_past(const struct sim_cpu *cpu, const struct counter *counter, u64 events);
void raise_pmi(struct sim_cpu *cpu, u64 skid, bool merges);

/* clock.c */
/* Gives a step `ticks` in which the core is awake. */
void spend_ticks(struct sim_cpu *cpu, struct step *step, u64 ticks);
void retire_trapped(struct sim_cpu *cpu, enum step_kind kind, u64 cost);

/* identity.c */
void show_hypervisor(struct sim_cpuid *result, u32 last_leaf, const char signature[12]);
void show_simulator(struct sim_cpuid *result, u32 leaf);

extern const struct layer noise_layer;
