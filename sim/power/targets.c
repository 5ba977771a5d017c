/*
 * The simulated processors, and the faults that can be planted in them.
 *
 * Sources: the event lists in Linux 6.12, arch/powerpc/perf; for POWER4, power4-pmu.c of Linux 3.6.
 */
#include "lib/format.h"
#include "lib/registry.h"
#include "lib/text.h"
#include "sim/options.h"
#include "sim/power/monitor.h"

#define ANY 0xff
#define PMC(n) (1 << ((n)-1))
#define SINCE_POWER6                                                                                                   \
	[0] = {ANY, 0, 0x1e, POWER_CYCLES}, [1] = {ANY, 0, 0x02, POWER_INSTRUCTIONS},                                  \
	[2] = {PMC(2) | PMC(3), 0, 0xf2, POWER_DISPATCHES}

static const struct power_selection power4_events[] = {
	{ANY, 0, 7, POWER_CYCLES},
	{PMC(1) | PMC(4) | PMC(6) | PMC(7) | PMC(8), 0, 9, POWER_INSTRUCTIONS},
	{0},
};

static const struct power_selection power6_events[] = {
	SINCE_POWER6,
	{PMC(4), 0, 0x52, POWER_MISPREDICTIONS},
	{0},
};

static const struct power_selection power7_events[] = {
	SINCE_POWER6,
	{PMC(1), 0, 0x68, POWER_BRANCHES_FINISHED},
	{PMC(4), 0, 0xf6, POWER_MISPREDICTIONS},
	{ANY, 0xc, 0x80, POWER_LOADS},
	{PMC(4), 0, 0xf0, POWER_LOAD_MISSES},
	{0},
};

static const struct power_selection power8_events[] = {
	SINCE_POWER6,
	{PMC(4), 0, 0x60, POWER_BRANCHES},
	{PMC(4), 0, 0xf6, POWER_MISPREDICTIONS},
	{PMC(1), 0, 0xee, POWER_LOADS},
	{PMC(3), 0xe, 0x54, POWER_LOAD_MISSES},
	{0},
};

static const struct power_selection power9_events[] = {
	SINCE_POWER6,
	{PMC(1), 0, 0xf0, POWER_CYCLES},
	{PMC(1), 0, 0xfe, POWER_INSTRUCTIONS},
	{PMC(2), 0, 0xf4, POWER_RUN_CYCLES},
	{PMC(4), 0, 0xfa, POWER_RUN_INSTRUCTIONS},
	{PMC(4), 0xd, 0x5e, POWER_BRANCHES},
	{PMC(4), 0, 0xf6, POWER_MISPREDICTIONS},
	{PMC(1), 0, 0xfc, POWER_LOADS},
	{PMC(3), 0xe, 0x54, POWER_LOAD_MISSES},
	{0},
};

#define TARGETS(X)                                                                                                     \
	X("power4", 0x00380200, 4, 0, power4_events, "POWER4+: eight counters, with selects in MMCR0 and MMCR1")       \
	X("power6", 0x003e0301, 6, BIT(TRAIT_LIMITED_5_6), power6_events,                                              \
	  "POWER6: PMC5 and PMC6 cannot be written, frozen or made to interrupt")                                      \
	X("power7", 0x003f0203, 7, BIT(TRAIT_ROLLS_BACK) | BIT(TRAIT_ALERTS_EARLY), power7_events,                     \
	  "POWER7: takes back speculative events, even after an alert")                                                \
	X("power8e", 0x004b0201, 8, BIT(TRAIT_IGNORES_WRITTEN_ALERT) | BIT(TRAIT_ALERTS_ON_EDGE), power8_events,       \
	  "POWER8E: misses a PMAO that software sets, and a counter that is loaded negative")                          \
	X("power9-kvm", 0x004e1202, 9, BIT(TRAIT_UNDER_RADIX_KVM), power9_events,                                      \
	  "POWER9 under KVM on a radix host, which gives no hashed page table")                                        \
	X("power9", 0x004e1202, 9, 0, power9_events, "POWER9: the PMU of ISA 3.0")                                     \
	X("power10", 0x00800200, 10, 0, power9_events, "POWER10: the PMU of ISA 3.1")

#define MODERN "sim:power9,sim:power10"
#define ALL "sim:power4,sim:power6,sim:power7," MODERN

#define FAULTS(X)                                                                                                      \
	X("power6-pmc56-limited", TRAIT_LIMITED_5_6, "sim:power7," MODERN, "register.abilities", "fail",               \
	  "PMC5 and PMC6 ignore writes and freezes, and never interrupt, as on POWER6")                                \
	X("power7-rollback-shrink", TRAIT_ROLLS_BACK, MODERN, "shrink.roll-back", "warn",                              \
	  "Speculative events are taken back, so a later reading can be lower, as on POWER7")                          \
	X("power7-pmi-without-overflow", TRAIT_ALERTS_EARLY, MODERN, "overflow.rolled-back", "warn",                   \
	  "An alert comes while the counter is still short of its overflow, as on POWER7")                             \
	X("power8-edge-overflow", TRAIT_ALERTS_ON_EDGE, MODERN, "overflow.conditions", "warn",                         \
	  "A counter that is loaded negative raises no alert until it wraps")                                          \
	X("power8e-pmao-write-no-irq", TRAIT_IGNORES_WRITTEN_ALERT, MODERN, "overflow.alert", "fail",                  \
	  "Setting MMCR0[PMAO] by software raises no interrupt")                                                       \
	X("tcg-ppc-no-pmi", TRAIT_NEVER_INTERRUPTS, ALL, "overflow.alert", "fail",                                     \
	  "An overflow sets PMAO, but no interrupt follows")                                                           \
	X("tcg-ppc-pmcjce-stale", TRAIT_ENABLES_LATE, ALL, "overflow.alert", "fail",                                   \
	  "PMCjCE takes effect only at the next change of the MSR")                                                    \
	X("tcg-ppc-pmc5-exception", TRAIT_LOSES_BLOCK_AT_TRAP, ALL, "count.boundaries", "fail",                        \
	  "Instructions just before a system call or a fault are not counted")                                         \
	X("kvm-ppc-nested-pmu-lost", TRAIT_FORGETS_AT_EXIT, ALL, "register.abilities", "fail",                         \
	  "The counters and selects are lost whenever the host takes the processor")                                   \
	X("power9-pmao-after-stop", TRAIT_ALERTS_AT_WAKING, "sim:power9", "register.kept", "fail",                     \
	  "Waking from idle sometimes sets PMAO, with no overflow")                                                    \
	X("power9-stuck-after-stop", TRAIT_STUCK_AFTER_WAKING, "sim:power9", "register.kept", "fail",                  \
	  "After idle the counters stand still until MMCRA is written")                                                \
	X("ppc-exit-loses-sier", TRAIT_FORGETS_SIER, "sim:power9", "register.kept", "fail",                            \
	  "A hypercall does not restore SIER")                                                                         \
	X("ppc-exit-loses-alert", TRAIT_FORGETS_ALERT, "sim:power9", "register.kept", "fail",                          \
	  "A hypercall restores PMAO but not its interrupt, as on a POWER8E without KVM's workaround")                 \
	X("ppc-boots-running", TRAIT_BOOTS_RUNNING, "sim:power9", "register.boot-state", "warn",                       \
	  "MMCR0[FC] is clear at boot")                                                                                \
	X("tcg-ppc-no-mmcr3", TRAIT_LACKS_ISA_31_REGISTERS, "sim:power10", "register.read-back", "fail",               \
	  "MMCR3, SIER2 and SIER3 are missing")                                                                        \
	X("ppc-user-numbers-apart", TRAIT_USER_NUMBERS_APART, "sim:power9", "register.user-numbers", "fail",           \
	  "The user numbers of all but the counters read 0, and ignore writes")                                        \
	X("ppc-user-masks-ignored", TRAIT_IGNORES_USER_MASKS, "sim:power9", "register.user-access", "fail",            \
	  "Problem state reads and writes every bit of MMCR0 and MMCR2")                                               \
	X("tcg-ppc-no-pmccext", TRAIT_IGNORES_PMCCEXT, "sim:power10", "register.user-access", "fail",                  \
	  "MMCR0[PMCCEXT] does not keep problem state from SIAR and the rest of group B")                              \
	X("ppc-group-b-writable", TRAIT_GROUP_B_WRITABLE, "sim:power10", "register.user-access", "fail",               \
	  "Problem state can write SIAR and the rest of group B")                                                      \
	X("ppc-pmcc-wrong-interrupt", TRAIT_REFUSES_AS_ILLEGAL, "sim:power9", "register.user-access", "fail",          \
	  "An access that PMCC refuses is an illegal instruction, and no unavailable facility")                        \
	X("ppc-only-fc-freezes", TRAIT_OBEYS_ONLY_FC, "sim:power9", "count.freezes", "fail",                           \
	  "No freeze condition works but MMCR0[FC], and nothing heeds the run latch")                                  \
	X("ppc-c56run-ignored", TRAIT_IGNORES_C56RUN, "sim:power10", "count.freezes", "fail",                          \
	  "PMC5 and PMC6 stop with the run latch, even with MMCR0[C56RUN] set")                                        \
	X("ppc-mmcr0-hides-mmcr2", TRAIT_MMCR0_HIDES_MMCR2, "sim:power9", "count.freezes", "fail",                     \
	  "MMCR2 is ignored while MMCR0 has FCS or FCP set")                                                           \
	X("ppc-fch-freezes-guest", TRAIT_FCH_FREEZES_GUEST, "sim:power9", "count.freezes", "fail",                     \
	  "MMCR2's bit for hypervisor state also freezes a guest's kernel")                                            \
	X("ppc-run-events-mixed-up", TRAIT_MIXES_UP_EVENTS, "sim:power9", "count.architected", "fail",                 \
	  "Run instructions count cycles, and run cycles count nothing")                                               \
	X("ppc-mtmsrd-uncounted", TRAIT_SKIPS_MTMSRD, "sim:power9", "count.boundaries", "fail",                        \
	  "An mtmsrd that changes only EE and RI is not counted")                                                      \
	X("tcg-ppc-select-unarmed", TRAIT_SELECT_DOES_NOT_ARM, "sim:power9", "overflow.conditions", "fail",            \
	  "An event that is selected after MMCR0 was written never raises an alert")                                   \
	X("ppc-alert-one-short", TRAIT_ALERTS_ONE_SHORT, "sim:power9", "overflow.conditions", "fail",                  \
	  "A counter that rests at 2^31 - 1 raises an alert")                                                          \
	X("ppc-fcece-alerts", TRAIT_IGNORES_PMAE, "sim:power9", "overflow.conditions", "fail",                         \
	  "A freeze by FCECE raises an alert, even with PMAE clear")                                                   \
	X("ppc-fcece-needs-pmae", TRAIT_FREEZE_NEEDS_PMAE, "sim:power9", "overflow.conditions", "fail",                \
	  "FCECE freezes the counters only with PMAE set")                                                             \
	X("ppc-tbsel-ignored", TRAIT_IGNORES_TBSEL, "sim:power9", "overflow.conditions", "fail",                       \
	  "Time-base events come from bit 55, whatever TBSEL says")                                                    \
	X("ppc-fcece-freezes-late", TRAIT_FREEZES_LATE, "sim:power9", "overflow.alert", "fail",                        \
	  "An alert sets FC, but the counters run until MMCR0 is next written")                                        \
	X("ppc-interrupt-latched", TRAIT_LATCHES_INTERRUPT, "sim:power9", "overflow.alert", "fail",                    \
	  "Clearing PMAO does not withdraw the interrupt")                                                             \
	X("ppc-interrupt-clears-pmao", TRAIT_INTERRUPT_CLEARS_PMAO, "sim:power9", "overflow.alert", "fail",            \
	  "Delivering the interrupt clears PMAO")                                                                      \
	X("ppc-siar-runs-on", TRAIT_SAMPLES_ON, "sim:power9", "overflow.sampled", "fail",                              \
	  "SIAR follows the code for as long as a counter is negative")                                                \
	X("ppc-sier-no-state", TRAIT_SAMPLES_NO_STATE, "sim:power9", "overflow.sampled", "fail",                       \
	  "SIER says supervisor state for every sample")                                                               \
	X("ppc-counts-host", TRAIT_COUNTS_HOST, "sim:power9", "register.kept", "warn",                                 \
	  "The counters run on in the hypervisor")                                                                     \
	X("ppc-exit-sets-run-latch", TRAIT_EXIT_SETS_LATCH, "sim:power9", "register.kept", "warn",                     \
	  "A hypercall does not restore CTRL")                                                                         \
	X("ppc-mmcr1-drops-cycles", TRAIT_WRITE_DROPS_CYCLES, "sim:power9", "count.cycles", "fail",                    \
	  "An access to MMCR1 loses the cycles since the last access to the monitor")                                  \
	X("ppc-problem-state-trusted", TRAIT_TRUSTS_PROBLEM_STATE, "sim:power9", "register.user-access", "fail",       \
	  "Problem state reaches every register by either number, whatever PMCC says")                                 \
	X("ppc-pmae-stays", TRAIT_KEEPS_PMAE, "sim:power9", "overflow.alert", "fail", "An alert does not clear PMAE")  \
	X("ppc-fcece-ignored", TRAIT_IGNORES_FCECE, "sim:power9", "overflow.alert", "fail", "FCECE freezes nothing")   \
	X("ppc-interrupt-ignores-ee", TRAIT_IGNORES_EE, "sim:power9", "overflow.alert", "fail",                        \
	  "The interrupt comes even while MSR[EE] is clear")                                                           \
	X("ppc-enables-shared", TRAIT_SHARES_ENABLES, "sim:power9", "overflow.conditions", "fail",                     \
	  "PMC1CE and PMCjCE each enable every counter")

#define LIST_TARGET(name, pvr, generation, traits, events, summary)                                                    \
	CATALOG("target", "sim:" name, "ppc64\tpower" #generation "\t" summary);
#define AS_CPU(name, pvr, generation, traits, events, summary) {name, pvr, generation, traits, events},
#define LIST_FAULT(name, trait, targets, experiment, status, summary)                                                  \
	CATALOG("fault", name, targets "\t" experiment "\t" status "\t" summary);
#define AS_FAULT(name, trait, targets, experiment, status, summary) {name, targets ",", BIT(trait)},

TARGETS(LIST_TARGET)
FAULTS(LIST_FAULT)

static const struct power_cpu cpus[] = {
	/* No known hypervisor refuses both kinds of page table, so only a test boots this one. */
	{"power9-untranslated", 0x004e1202, 9, BIT(TRAIT_UNDER_RADIX_KVM) | BIT(TRAIT_REFUSES_RADIX), power9_events},
	TARGETS(AS_CPU)};

static const struct {
	const char *name, *targets;
	u64 trait;
} faults[] = {FAULTS(AS_FAULT)};

static bool plant(struct power_model *model, const char *name)
{
	char target[32];
	size_t length = format(target, sizeof(target), "*sim:%s,*", model->cpu->name);

	for (unsigned i = 0; i < ARRAY_SIZE(faults); i++) {
		if (text_equal(faults[i].name, name) && glob_match(target, length, faults[i].targets)) {
			model->traits |= faults[i].trait;
			return true;
		}
	}
	return false;
}

static void power_on(struct power_model *model, const struct power_cpu *cpu, const struct sim_settings *settings)
{
	*model = (struct power_model){
		.cpu = cpu,
		.traits = cpu->traits,
		.counters = cpu->generation == 4 ? 8 : 6,
		.user_read_cost = sim_setting(settings, SIM_KEY_RDPMC, 16),
		.read_cost = sim_setting(settings, SIM_KEY_RDMSR, 18),
		.write_cost = sim_setting(settings, SIM_KEY_WRMSR, 24),
		.interrupt_cost = sim_setting(settings, SIM_KEY_PMI, 100),
		.skid = sim_setting(settings, SIM_KEY_SKID, 0),
		.random = sim_setting(settings, SIM_KEY_NOISE, 0),
		.noisy = sim_setting(settings, SIM_KEY_NOISE, 0) != 0,
		.decrementer_zero = SIGN - 1,
		.mmcr0 = MMCR0_FC,
	};
}

/* The model is usable even after a refusal, because the kernel must run to report the reason. */
bool power_model_start(struct power_model *model, const struct sim_settings *settings, char *why, size_t why_size)
{
	const struct power_cpu *cpu = cpus;

	while (cpu < cpus + ARRAY_SIZE(cpus) - 1 && !text_equal(cpu->name, settings->model))
		cpu++;
	power_on(model, cpu, settings);
	if (!text_equal(cpu->name, settings->model)) {
		format(why, why_size, "there is no POWER model '%s'", settings->model);
		return false;
	}
	if (settings->fault[0] && !plant(model, settings->fault)) {
		format(why, why_size, "%s has no fault '%s'", cpu->name, settings->fault);
		return false;
	}
	/* PMC5 and PMC6 that cannot be written may hold anything. Starting them negative spares a test 2^31 events. */
	if (has(model, TRAIT_LIMITED_5_6))
		model->pmc[4] = model->pmc[5] = SIGN;
	if (has(model, TRAIT_BOOTS_RUNNING))
		model->mmcr0 = 0;
	monitor_decode(model);
	return sim_accept_keys(settings, SIM_PORTABLE_KEYS, why, why_size);
}
