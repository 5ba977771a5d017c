/* Faults in what only Netburst has. */
#include "sim/x86/families/netburst.h"
#include "sim/x86/faults/fault.h"

#define ON_P4 "sim:netburst"
#define FIELDS "count.control-fields"
#define THRESHOLD_BITS (0xfULL << 20)
#define MSR_IQ_CCCR0 (MSR_BPU_CCCR0 + 12)
#define ACTIVE_THREAD_BITS (3ULL << 16)
#define ESCR_RINGS (ESCR_T0_OS | ESCR_T0_USR | ESCR_T1_OS | ESCR_T1_USR)

/* Some fields exist only with Hyper-Threading. */
#define TWO_THREADS MISREPORTS(1, .cleared.ebx = 0xffU << 16, .set = {.ebx = 2U << 16, .edx = FEATURE_HTT})

FAULT("cccr-threshold-bit-ignored", ON_P4, FIELDS, "fail", "a threshold of 4 is taken for 0",
      MISREADS(.without = CCCR_COMPLEMENT, .cleared = BIT(22)));
FAULT("cccr-complement-ignored", ON_P4, FIELDS, "fail", "Complement has no effect",
      MISREADS(.cleared = CCCR_COMPLEMENT));
FAULT("cccr-edge-ignored", ON_P4, FIELDS, "fail", "Edge has no effect", MISREADS(.cleared = CCCR_EDGE));
FAULT("cccr-always-compares", ON_P4, FIELDS, "fail", "the threshold applies without Compare",
      MISREADS(.with = THRESHOLD_BITS, .set = CCCR_COMPARE));
FAULT("cccr-compare-stops", ON_P4, FIELDS, "fail", "Compare without Complement stops the counter",
      MISREADS(.with = CCCR_COMPARE, .without = CCCR_COMPLEMENT, .cleared = CCCR_ENABLE));
FAULT("cccr-wrong-escr", ON_P4, FIELDS, "fail", "ESCR select 1 is taken for 5",
      MISREADS(.with = BIT(13), .without = BIT(14), .set = BIT(15)));
FAULT("cccr-active-thread-ignored", ON_P4, FIELDS, "warn", "the active thread field has no effect", TWO_THREADS,
      MISREADS(.number = MSR_IQ_CCCR0, .set = ACTIVE_THREAD_BITS));
FAULT("cccr-cascade-ignored", ON_P4, "overflow.cccr", "warn", "a cascaded counter never starts",
      MISREADS(.cleared = CCCR_CASCADE));
FAULT("cccr-cascade-early", ON_P4, "overflow.cccr", "warn", "a cascaded counter does not wait for the overflow",
      MISREADS(.with = CCCR_CASCADE, .set = CCCR_ENABLE));
FAULT("cccr-force-ignored", ON_P4, "overflow.cccr", "warn", "FORCE_OVF has no effect",
      MISREADS(.cleared = CCCR_FORCE_OVF));
FAULT("cccr-flag-early", ON_P4, "overflow.cccr", "fail", "a counter that does not interrupt sets OVF on any event",
      MISREADS(.without = CCCR_OVF_PMI_T0, .set = CCCR_FORCE_OVF));
FAULT("escr-no-rings-counts", ON_P4, FIELDS, "fail", "an ESCR with no ring bit counts in every ring",
      MISREADS(.number = MSR_CRU_ESCR2, .without = ESCR_RINGS, .set = ESCR_T0_OS | ESCR_T0_USR));

static void merge_threads(struct sim_cpu *cpu)
{
	u64 *escr = find_msr(cpu, MSR_CRU_ESCR2)->storage;

	decode_as(cpu, escr, *escr | (*escr & (ESCR_T1_OS | ESCR_T1_USR)) << 2);
}

FAULT("escr-threads-merged", ON_P4, FIELDS, "fail", "the second thread's ring bits count the first thread's events",
      TWO_THREADS, .layer.program = merge_threads);
FAULT("escr-mask-ignored", ON_P4, FIELDS, "warn", "every branch counts, whatever the event mask",
      MISREADS(.number = MSR_CRU_ESCR2, .with = ESCR_BITS, .set = 0xfULL << 9));
FAULT("escr-select-bit-stuck", ON_P4, FIELDS, "warn", "a bit of the event select is taken for set",
      MISREADS(.number = MSR_CRU_ESCR2, .with = ESCR_BITS, .set = BIT(26)));

/* Linux, p4_pmu_clear_cccr_ovf. The rate is our choice. */
static void leave_unflagged(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts && one_in(&cpu->random, 8))
		cpu->counters[overflow->counter].select &= ~CCCR_OVF;
}

FAULT("p4-unflagged-overflow", ON_P4, "overflow.cccr", "warn", "one interrupt in 8 comes with OVF clear",
      .layer.overflow = leave_unflagged);

static void never_flag(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)overflow;
	last_counter(cpu)->select &= ~CCCR_OVF;
}

FAULT("cccr-flag-never-set", ON_P4, "overflow.cccr", "fail", "the last counter never sets OVF",
      .layer.overflow = never_flag);

static void flag_the_pair(struct sim_cpu *cpu, struct overflow *overflow)
{
	cpu->counters[overflow->counter ^ 1].select |= CCCR_OVF;
}

FAULT("cccr-flags-its-pair", ON_P4, "overflow.cccr", "fail", "an overflow sets OVF for both counters of a pair",
      .layer.overflow = flag_the_pair);

static void clear_flag_on_load(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER))
		access->counter->select &= ~CCCR_OVF;
}

FAULT("cccr-flag-not-sticky", ON_P4, "overflow.cccr", "fail", "a write to the counter clears OVF",
      .layer.after = clear_flag_on_load);

static void keep_flag(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_SELECT) && (access->value & (CCCR_ENABLE | CCCR_OVF_PMI_T0)) == CCCR_ENABLE)
		access->value |= *access->msr->storage & CCCR_OVF;
}

FAULT("cccr-flag-stuck", ON_P4, "overflow.cccr", "fail", "a running counter that does not interrupt keeps OVF set",
      .layer.before = keep_flag);

/* Intel SDM vol. 3 (2016), table 19-29, the second note on instr_retired. */
FAULT("p4-complex-overcount", ON_P4, "count.far", "warn", "a far transfer counts as two instructions",
      ALSO_COUNTS(EVENT_FAR_TRANSFERS, BIT(EVENT_INSTRUCTIONS)));

static void read_fast_in_full(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (access->kind == ACCESS_RDPMC)
		access->value = access->counter->value;
}

FAULT("fast-rdpmc-reads-all", ON_P4, "register.width", "fail", "fast RDPMC gives all 40 bits",
      .layer.after = read_fast_in_full);

static bool counts_clocks(const struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present)
		if (cpu->counters[index].config.enabled && cpu->counters[index].config.event == EVENT_CLOCKS)
			return true;
	return false;
}

static void starve_cycles(struct sim_cpu *cpu)
{
	for_each_in_set(index, counts_clocks(cpu) ? cpu->present : 0)
		if (cpu->counters[index].config.event == EVENT_CYCLES)
			cpu->counters[index].config.enabled = false;
}

FAULT("non-sleep-blocks-cycles", ON_P4, "watchdog.sharing", "fail",
      "the usual cycles event stands still while the non-sleep encoding counts", .layer.program = starve_cycles);

static void count_halted_cycles(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_CYCLES] = step->events[EVENT_CLOCKS];
}

FAULT("cycles-run-in-halt", ON_P4, "watchdog.halt", "warn", "unhalted cycles go on through HLT",
      .layer.step = count_halted_cycles);
