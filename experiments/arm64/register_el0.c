/*
 * register.el0: user code reaches the PMU just as far as PMUSERENR allows. With none of its bits, and with each alone:
 *
 * 1. Make each kind of access at EL0. Expect it to work if one of its bits is set, and otherwise to trap.
 * 2. Expect an allowed read to give the register's value, an allowed write to take, and a denied one to change nothing.
 * 3. Warn if a denied access arrives as other than class 0x18, which is how QEMU raises it.
 *
 * Sources: Linux 6.12, check_pmu_access_disabled() and its callers in arch/arm64/kvm/sys_regs.c.
 */
#include "experiments/arm64/raw.h"

#include "harness/timing.h"
#include "kernel/arm64/cpu.h"

#define LOAD 0xf9400001	 /* ldr x1, [x0] */
#define STORE 0xf9000001 /* str x1, [x0] */
#define COUNT 0x1230000

static const struct access {
	const char *name;
	u32 number;
	u32 changes; /* for a write: the register that then gains 1 */
	u64 value;
	u64 allowed_by;
	const char *needs;
} accesses[] = {
	{"read PMCCNTR", PMCCNTR, 0, 0, PMUSERENR_EN | PMUSERENR_CR, "CR or EN"},
	{"read PMEVCNTR", PMEVCNTR(0), 0, 0, PMUSERENR_EN | PMUSERENR_ER, "ER or EN"},
	{"read PMXEVCNTR", PMXEVCNTR, 0, 0, PMUSERENR_EN | PMUSERENR_ER, "ER or EN"},
	{"write PMSELR", PMSELR, PMSELR, 1, PMUSERENR_EN | PMUSERENR_ER, "ER or EN"},
	{"write PMSWINC", PMSWINC, PMEVCNTR(0), 1, PMUSERENR_EN | PMUSERENR_SW, "SW or EN"},
	{"write PMEVCNTR", PMEVCNTR(0), PMEVCNTR(0), COUNT + 1, PMUSERENR_EN, "EN"},
	{"write PMOVSSET", PMOVSSET, PMOVSSET, 1, PMUSERENR_EN, "EN"},
	{"read PMCNTENSET", PMCNTENSET, 0, 0, PMUSERENR_EN, "EN"},
	{"read PMEVTYPER", PMEVTYPER(0), 0, 0, PMUSERENR_EN, "EN"},
	{"read PMCR", PMCR, 0, 0, PMUSERENR_EN, "EN"},
	{"read PMUSERENR", PMUSERENR, 0, 0, ~0ULL, "nothing"},
	{"write PMUSERENR", PMUSERENR, PMUSERENR, 0xf, 0, "EL1"},
	{"write PMINTENSET", PMINTENSET, PMINTENSET, 1, 0, "EL1"},
};

static fault_code access_at_el0(const struct access *access, u64 *value)
{
	const u32 code[] = {LOAD, access->changes ? encode_msr(access->number, 1) : encode_mrs(1, access->number),
			    STORE};

	return raw_run_at_el0(code_from_bytes((struct code_bytes){code, sizeof(code)}), value);
}

static void try_access(struct trial *t, const struct access *access, u64 enables)
{
	bool allowed = (enables & access->allowed_by) || access->allowed_by == ~0ULL;
	u32 watched = access->changes ? access->changes : access->number;
	u64 value = access->value;

	raw_set_up(pmu_typical_counter(t->pmu), ARM_SW_INCR, RING_ALL, COUNT);
	register_write(PMCCNTR, 2 * COUNT);
	register_write(PMSELR, 0);
	register_write(PMINTENCLR, 1);
	register_write(PMUSERENR, enables);
	u64 before = register_read(watched);
	fault_code fault = access_at_el0(access, &value);

	trial_case(t, .access = access->name, .workload = access->needs, VALUE(enables));
	trial_label(t, "%s with PMUSERENR %#llx", access->name, enables);
	if (!check_that(t, allowed ? "allowed" : "denied", !fault == allowed, allowed ? "no fault" : "a fault", "%s",
			fault_name(fault)))
		return;
	if (access->changes)
		check_bits(t, allowed ? "value" : "denial-changes-nothing", register_read(watched), before + allowed);
	else if (allowed)
		check_bits(t, "value", value, before);
	if (!allowed && access->allowed_by)
		check_that(t, "class", fault == FAULT_TRAPPED_ACCESS, fault_name(FAULT_TRAPPED_ACCESS), "%s",
			   fault_name(fault));
}

static void el0(struct trial *t)
{
	static const u64 enables[] = {0, PMUSERENR_EN, PMUSERENR_SW, PMUSERENR_CR, PMUSERENR_ER};

	if (!raw_owns_pmcr(t))
		return;
	check_explain(t, "denied",
		      "User code reaches the PMU without leave. Any program can read or upset perf's counts.");
	check_advise(t, "class",
		     "A denied access arrives as another class of exception. A kernel that emulates such accesses on "
		     "class 0x18 will not see them.");
	register_write(PMCNTENSET, 1);
	for (unsigned i = 0; i < ARRAY_SIZE(enables); i++)
		for (unsigned j = 0; j < ARRAY_SIZE(accesses); j++)
			try_access(t, &accesses[j], enables[i]);
	register_write(PMOVSCLR, 1);
}

EXPERIMENT("register.el0", el0, "User code reaches the PMU just as far as PMUSERENR allows",
	   .needs = PMU_GENERAL | PMU_SAMPLES, .bears = BEARS_COUNTING,
	   .meaning = "An access that PMUSERENR_EL0 allows faults, or reaches another value. Programs that read their "
		      "own counters crash, or get wrong counts.");
