/* Counters that are dead, will not stop, or miss a start. */
#include "sim/x86/families/intel.h"
#include "sim/x86/families/kvm.h"
#include "sim/x86/faults/fault.h"

FAULT("dead-counter", ON_BOTH "," ON_KVM, "count.exact", "fail",
      "the last general counter holds a value but never counts", STOPS(LAST_GENERAL));
FAULT("dead-fixed-counter", ON_INTEL, "count.exact", "fail", "fixed counter 0 holds a value but never counts",
      .min_version = 2, STOPS(FIXED(0)));
FAULT("dead-slots-counter", ON_INTEL, "count.exact", "fail", "fixed counter 3 holds a value but never counts",
      .min_version = 5, STOPS(FIXED(3)));
FAULT("dead-top-down-counters", "sim:hybrid", "count.exact", "fail",
      "the small cores' fixed counters 4 to 6 hold values but never count", .min_cpus = 2,
      STOPS(FIXED(4) | FIXED(5) | FIXED(6)));
FAULT("counts-nothing", ON_BOTH, "count.exact", "fail", "every event is advertised, and no counter ever moves",
      STOPS(EVERY_COUNTER));
FAULT("enable-bit-ignored", ON_BOTH, "count.gates", "fail", "its select's enable bit does not stop the last counter",
      MISREADS(.set = PERFEVTSEL_EN));

static void ignore_global_control(struct sim_cpu *cpu)
{
	decode_as(cpu, &cpu->global_control, cpu->global_control | BIT(counter_index(cpu, last_counter(cpu))));
}

FAULT("global-control-ignored", ON_BOTH, "count.gates", "fail",
      "the global control does not stop the last general counter", .needs_global_registers = true,
      .layer.program = ignore_global_control);

static void enable_by_interrupt(struct sim_cpu *cpu)
{
	struct counter *counter = last_counter(cpu);

	if (counter->config.interrupts)
		decode_as(cpu, &counter->select, counter->select | PERFEVTSEL_EN);
}

FAULT("interrupt-bit-enables", ON_BOTH, "count.crossed", "fail",
      "the last general counter runs without its enable bit, if its interrupt is on",
      .layer.program = enable_by_interrupt);

/* fault_state says whether the counter held a preload when it was enabled. */
static void refuse_sampling_checkpoint(struct sim_cpu *cpu)
{
	struct counter *counter = &cpu->counters[2];

	if (!counter->config.enabled || !(counter->select & PERFEVTSEL_IN_TXCP))
		counter->fault_state = 0;
	else if (!is_running(cpu, counter))
		counter->fault_state |= counter->value != 0;
	if (counter->fault_state)
		counter->config.enabled = false;
}

FAULT("kvm-intxcp-dead", ON_INTEL, "count.selector-bits", "fail",
      "counter 2 counts nothing when it is enabled with IN_TXCP and a preload", .min_counters = 3,
      .layer = {.boot = intel_add_tsx, .program = refuse_sampling_checkpoint});

static void keep_general_counter(struct sim_cpu *cpu)
{
	cpu->host_counters++;
}

static void run_fewer(struct sim_cpu *cpu)
{
	kvm_share_counters(cpu, GENERAL_COUNTERS);
}

FAULT("kvm-host-steals-counter", ON_BOTH "," ON_KVM, "count.together", "fail",
      "each counter works alone, but one stands still when all run; under KVM, one more than the watchdog explains",
      .layer = {.boot = keep_general_counter, .program = run_fewer});

/* fault_state is the number of the counter's starts. */
static void miss_a_start(struct sim_cpu *cpu, struct access *access)
{
	struct counter *counter = last_counter(cpu);
	u64 bit = BIT(counter_index(cpu, counter));

	if (is_write(access, ROLE_GLOBAL_CONTROL) && (access->value & ~access->previous & bit) &&
	    ++counter->fault_state % 256 == 0)
		cpu->global_control &= ~bit;
}

FAULT("start-missed", ON_BOTH, "count.toggles", "fail", "the last general counter misses every 256th start",
      .needs_global_registers = true, .layer.after = miss_a_start);

/* fault_state is the events that the counter is yet to miss. */
static void note_rewrite(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_SELECT) && access->value == access->previous && is_running(cpu, access->msr->counter))
		access->msr->counter->fault_state = 10;
}

static void miss_events(struct sim_cpu *cpu, const struct step *step)
{
	struct counter *counter = last_counter(cpu);

	if (step->ring == 3 && step->retired > counter->fault_state && is_running(cpu, counter)) {
		counter->value = (counter->value - counter->fault_state) & counter_mask(counter);
		counter->fault_state = 0;
	}
}

FAULT("rewrite-loses-events", ON_AMD, "overflow.bystanders", "fail",
      "the last counter misses 10 events of user code after its select is rewritten unchanged",
      .layer = {.after = note_rewrite, .stepped = miss_events});

/* The counter's fault_state says that it was meant to run, and the CPU's counts its starts. */
static void sometimes_stay_stopped(struct sim_cpu *cpu)
{
	for_each_in_set(index, faulty_counters(cpu)) {
		struct counter *counter = &cpu->counters[index];
		bool runs = counter->config.enabled && counter->config.rings;

		cpu->fault_state += runs && !counter->fault_state;
		counter->fault_state = runs;
		counter->config.enabled &= cpu->fault_state % planted->amount != 0;
	}
}

FAULT("sometimes-lost-start", ON_INTEL, "count.gates", "fail", "every 41st start of fixed counter 1 leaves it stopped",
      .min_version = 2, .counters = FIXED(1), .amount = 41, .layer.program = sometimes_stay_stopped);
