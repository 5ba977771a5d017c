/* Counts of instructions and branches that are a little too high or too low. */
#include "sim/x86/disturbance.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/families/kvm.h"
#include "sim/x86/faults/fault.h"

#define TRAPPED (BIT(STEP_CPUID) | BIT(STEP_ACCESS))
#define REPLAYED_LOCK_CHANCES 64
#define SMI_INTERVAL 1500000
#define SMI_INSTRUCTIONS 3000
#define EVENTS_LOST_IN_PMI 200
#define JUMP_INTERVAL 4000000
#define JUMP BIT(20)

FAULT("kvm-emulated-insn-uncounted", ON_BOTH ",sim:kvm-amd", "count.trapped", "fail",
      "instructions that the hypervisor completes are not counted", ADDS(TRAPPED, EVENT_INSTRUCTIONS, -1));
FAULT("trapped-counted-thrice", ON_INTEL, "count.trapped", "fail",
      "an instruction that the hypervisor completes counts as three", ADDS(TRAPPED, EVENT_INSTRUCTIONS, 2));
FAULT("cpuid-counted-as-branch", ON_INTEL, "count.trapped", "fail", "CPUID also counts as a branch",
      ADDS(BIT(STEP_CPUID), EVENT_BRANCHES, 1));
FAULT("cpuid-adds-conditional", ON_AMD ",sim:kvm-amd", "count.trapped", "fail", "CPUID counts as a conditional branch",
      ADDS(BIT(STEP_CPUID), EVENT_CONDITIONAL_BRANCHES, 1));
FAULT("x86-interrupt-overcount", ON_BOTH, "count.interrupts", "warn",
      "each interrupt adds two instructions to the code that it interrupts, where healthy cores add one at most",
      ADDS(BIT(STEP_INTERRUPT), EVENT_INSTRUCTIONS, 2));
FAULT("interrupt-adds-conditional", ON_BOTH, "count.interrupts", "warn", "each interrupt adds a conditional branch",
      ADDS(BIT(STEP_INTERRUPT), EVENT_CONDITIONAL_BRANCHES, 1));
FAULT("host-adds-conditional", ON_KVM, "count.replay", "warn",
      "each of the host's own interrupts adds a conditional branch",
      ADDS(BIT(STEP_UNSEEN), EVENT_CONDITIONAL_BRANCHES, 1));
FAULT("lock-counted-as-branch", ON_INTEL, "count.classes", "warn",
      "a locked instruction counts as a conditional branch",
      ALSO_COUNTS(EVENT_LOCKED, BIT(EVENT_BRANCHES) | BIT(EVENT_CONDITIONAL_BRANCHES)));
FAULT("far-overcount", ON_BOTH, "count.far", "fail",
      "far transfers and IRET count twice, on a part with no such erratum",
      ALSO_COUNTS(EVENT_FAR_TRANSFERS, BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES)));

static void sometimes_skip_cpuid(struct sim_cpu *cpu, struct step *step)
{
	if (step->kind == STEP_CPUID && cpu->running && ++cpu->fault_state % planted->amount == 0)
		step->events[EVENT_INSTRUCTIONS] = 0;
}

FAULT("trapped-sometimes-uncounted", ON_BOTH, "count.trapped", "fail", "every 40th CPUID is not counted", .amount = 40,
      .layer.step = sometimes_skip_cpuid);

/* fault_state is the conditional branches since the last extra one. */
static void seldom_add_conditional(struct sim_cpu *cpu, struct step *step)
{
	cpu->fault_state += cpu->running ? step->events[EVENT_CONDITIONAL_BRANCHES] : 0;
	step->events[EVENT_CONDITIONAL_BRANCHES] += cpu->fault_state / planted->amount;
	cpu->fault_state %= planted->amount;
}

FAULT("conditional-seldom-doubled", ON_BOTH, "count.replay", "warn", "one conditional branch in 2 million counts twice",
      .amount = 2000000, .layer.step = seldom_add_conditional);

static void be_sierra_forest(struct sim_cpu *cpu)
{
	cpu->signature = 0xa06f3; /* Sierra Forest */
}

FAULT("atom-inst-overcount", ON_INTEL, "count.far", "warn",
      "far transfers and IRET count twice, on a Sierra Forest, which has that erratum", .layer.boot = be_sierra_forest,
      ALSO_COUNTS(EVENT_FAR_TRANSFERS, BIT(EVENT_INSTRUCTIONS) | BIT(EVENT_BRANCHES)));

static void skip_far_branches(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_BRANCHES] -= MIN(step->events[EVENT_FAR_TRANSFERS], step->events[EVENT_BRANCHES]);
}

FAULT("far-transfers-no-branches", ON_AMD, "count.far", "warn", "far transfers are left out of the count of branches",
      .layer.step = skip_far_branches);

/* Each pass of a REP takes an instruction's time. */
static void count_passes(struct sim_cpu *cpu, struct step *step)
{
	u64 passes = step->events[EVENT_CYCLES] * cpu->instructions_per_cycle;

	if (step->kind == STEP_RUN && passes >= step->retired + cpu->instructions_per_cycle)
		step->events[EVENT_INSTRUCTIONS] = passes;
}

FAULT("rep-counts-passes", ON_BOTH, "count.classes", "warn", "each pass of a REP counts as an instruction",
      .layer.step = count_passes);

static void count_refused_rdpmc(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC && !access->counter)
		retire_trapped(cpu, STEP_ACCESS, access->cost);
}

FAULT("faulting-rdpmc-counted", ON_INTEL, "count.classes", "warn",
      "an RDPMC that the hypervisor refuses counts as a retired instruction", .layer.before = count_refused_rdpmc);

static void speculate_past_locks(struct sim_cpu *cpu)
{
	*find_msr(cpu, MSR_AMD_LS_CFG)->storage &= ~LS_CFG_NO_LOCK_SPECULATION;
}

static void replay_after_locks(struct sim_cpu *cpu, struct step *step)
{
	if (!step->events[EVENT_LOCKED] || !amd_speculates_past_locks(cpu))
		return;

	u64 replays = random_between(&cpu->random, 0, 2 * step->events[EVENT_LOCKED]) / REPLAYED_LOCK_CHANCES;

	step->events[EVENT_INSTRUCTIONS] += 3 * replays;
	step->events[EVENT_BRANCHES] += replays;
	step->events[EVENT_CONDITIONAL_BRANCHES] += replays;
}

FAULT("zen-speclockmap", ON_AMD, "count.lock-speculation", "warn",
      "lock speculation is on, and work undone after a locked instruction stays counted",
      .min_version = AMD_CORE_EXTENSION, .layer = {.boot = speculate_past_locks, .step = replay_after_locks});

static void take_host_tick(struct sim_cpu *cpu, const struct step *step)
{
	(void)step;
	kvm_take_host_tick(cpu, &cpu->fault_state, true);
}

/* The CPU's fault_state is the time at which the next disturbance is due. */
static u64 until_due(const struct sim_cpu *cpu)
{
	return instructions_until(cpu, cpu->fault_state);
}

FAULT("amd-vmrun-overcount", ON_AMD, "count.repeatable", "warn",
      "each return from the host counts as an instruction and a branch",
      .layer = {.step = kvm_count_entry, .stepped = take_host_tick, .budget = until_due});

static void take_smi_in_ring_3(struct sim_cpu *cpu, const struct step *step)
{
	(void)step;
	if (comes_due(cpu, &cpu->fault_state, SMI_INTERVAL, &cpu->random))
		visit_smm(cpu, SMI_INSTRUCTIONS, 3);
}

FAULT("smi-leaks-into-counts", ON_BOTH, "count.smi", "warn",
      "firmware's SMI handler runs in ring 3, and so reaches user-only counts", .min_version = 3,
      .layer = {.stepped = take_smi_in_ring_3, .budget = until_due});

static void lose_events(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, step->kind == STEP_DELIVERY ? cpu->running : 0)
		if (!cpu->counters[index].config.interrupts)
			cpu->counters[index].value -= MIN(cpu->counters[index].value, EVENTS_LOST_IN_PMI);
}

FAULT("interrupt-loses-events", ON_BOTH, "overflow.conserve", "fail",
      "each overflow interrupt takes 200 events from the counters that only count", .layer.stepped = lose_events);

/* fault_state is the instructions since the counter was started. */
static void jump_in_long_run(struct sim_cpu *cpu, const struct step *step)
{
	struct counter *counter = last_counter(cpu);

	counter->fault_state = is_running(cpu, counter) ? counter->fault_state + step->retired : 0;
	if (counter->fault_state >= JUMP_INTERVAL) {
		counter->fault_state = 0;
		add_to_counter(cpu, counter_index(cpu, counter), JUMP);
	}
}

FAULT("long-run-jumps", ON_BOTH, "count.long", "fail",
      "the last general counter jumps by 2^20 after 4 million instructions without a stop",
      .layer.stepped = jump_in_long_run);
