/* Faults that take a second CPU to see. */
#include "sim/x86/faults/fault.h"

#define LEAKED_SHARE 4
#define FIRST_LEAKING_EVENT 0xd0
#define LAST_LEAKING_EVENT 0xd3

static bool is_last_cpu(const struct sim_cpu *cpu)
{
	return cpu->index == cpu->machine->cpu_count - 1;
}

static void clear_on_last_cpu(struct sim_cpu *cpu)
{
	if (is_last_cpu(cpu))
		cpu->global_control = 0;
}

FAULT("smp-global-ctrl-differs", ON_BOTH, "smp.boot-state", "warn",
      "the last CPU alone comes up with the global control 0", .min_cpus = 2, .needs_global_registers = true,
      .layer.boot = clear_on_last_cpu);

static void advertise_one_fewer(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)subleaf;
	if (leaf == 0xa && is_last_cpu(cpu))
		result->eax -= 1U << 8;
}

FAULT("smp-counters-differ", ON_INTEL, "smp.capabilities", "fail",
      "the last CPU advertises one counter fewer, on a part that is not hybrid", .min_cpus = 2, .min_counters = 3,
      .layer.cpuid = advertise_one_fewer);

static struct sim_cpu *next_cpu(const struct sim_cpu *cpu)
{
	return sim_cpu((cpu->index + 1) % cpu->machine->cpu_count);
}

static void count_on_next_cpu(struct sim_cpu *cpu, const struct step *step)
{
	struct sim_cpu *other = next_cpu(cpu);

	for_each_in_set(index, other->running)
		add_to_counter(other, (unsigned)index, step->events[other->counters[index].config.event]);
}

FAULT("smp-counts-leak", ON_BOTH, "smp.counters", "fail", "running counters also count another CPU's events",
      .min_cpus = 2, .layer.stepped = count_on_next_cpu);

static void write_next_cpu(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER) && access->counter == last_counter(cpu))
		last_counter(next_cpu(cpu))->value = access->counter->value;
}

FAULT("smp-counter-shared", ON_BOTH, "smp.counters", "fail",
      "a write to the last general counter reaches the next CPU's too", .min_cpus = 2, .layer.after = write_next_cpu);

static void interrupt_first_cpu(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (!overflow->interrupts || cpu->index == 0)
		return;
	overflow->interrupts = false;
	sim_cpu(0)->signals |= SIM_SIGNAL_NMI;
}

FAULT("smp-interrupt-misrouted", ON_BOTH, "smp.interrupts", "fail", "every overflow interrupt goes to the first CPU",
      .min_cpus = 2, .layer.overflow = interrupt_first_cpu);

static void be_haswell(struct sim_cpu *cpu)
{
	cpu->signature = 0x306c3; /* Haswell */
}

static void leak_to_sibling(struct sim_cpu *cpu, const struct step *step)
{
	unsigned sibling_index = cpu->index ^ 1;

	if (sibling_index >= cpu->machine->cpu_count)
		return;

	struct sim_cpu *sibling = sim_cpu(sibling_index);

	for_each_in_set(index, cpu->running & sibling->running & GENERAL_COUNTERS) {
		struct counter *counter = &cpu->counters[index];
		u64 code = bit_field(counter->select, 7, 0);
		u64 leaked = MIN(step->events[counter->config.event] / LEAKED_SHARE, counter->value);

		if (code >= FIRST_LEAKING_EVENT && code <= LAST_LEAKING_EVENT) {
			counter->value -= leaked;
			add_to_counter(sibling, (unsigned)index, leaked);
		}
	}
}

FAULT("ht-sibling-corruption", ON_INTEL, "smp.siblings", "warn",
      "a share of the memory events lands in the sibling thread's counter, on a Haswell", .min_cpus = 2,
      .layer = {.boot = be_haswell, .stepped = leak_to_sibling});
