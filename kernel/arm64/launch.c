/* Starts the CPUs that the firmware lists, one at a time. They are numbered in the order in which they start. */
#include "kernel/arm64/firmware.h"
#include "kernel/arm64/gic.h"
#include "kernel/arm64/trap.h"
#include "kernel/machine.h"
#include "kernel/smp.h"
#include "kernel/time.h"

#define PATIENCE_SECONDS 2
#define MPIDR_MT BIT(24)
#define MIDR_DESIGN 0xff0ffff0

enum launch {
	ASKED,
	ARRIVED,
	READY,
	GIVEN_UP,
};

void launch_entry(void);
_Noreturn void launch_main(void);

/* A block is used once, so that a CPU which comes too late takes no other's. */
struct cpu_block cpu_blocks[CPUS_MAX];
struct cpu_block *running_cpus[CPUS_MAX] = {cpu_blocks};

unsigned cpu_index(void)
{
	return cpu_here()->index;
}

void cpu_relax(void)
{
	__asm__ volatile("yield");
}

void cpu_start(void)
{
	cpu_here()->mpidr = mrs(mpidr_el1);
	cpu_here()->midr = (u32)mrs(midr_el1);
	cpu_set_modes();
	gic_start_here();
	timers_start_here();
}

static bool advance(struct cpu_block *block, u8 from, u8 to)
{
	return __atomic_compare_exchange_n(&block->launch, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

void launch_main(void)
{
	if (advance(cpu_here(), ASKED, ARRIVED)) {
		cpu_start();
		pmi_start_here();
		if (advance(cpu_here(), ARRIVED, READY) && cpu_here()->gic_private)
			cpu_serve();
	}
	for (;;)
		__asm__ volatile("wfi");
}

/* Returns why it did not start, or NULL. */
static const char *start_cpu(u64 affinity)
{
	static struct cpu_block *block = cpu_blocks;

	if (firmware.conduit == NO_PSCI)
		return "the firmware has no PSCI";
	void *stacks = block + 1 < cpu_blocks + CPUS_MAX ? memory_take(STACK_SIZE + TRAP_STACK_SIZE) : NULL;
	uintptr_t slot = stacks ? memory_map_stacks(stacks) : 0;

	if (!slot)
		return "there is no memory left for its stacks";
	*++block = (struct cpu_block){.stacks = slot, .index = cpu_count()};
	__asm__ volatile("dsb ish" ::: "memory");
	if (firmware_call((u64[4]){PSCI_CPU_ON, affinity, (uintptr_t)launch_entry, (uintptr_t)block}))
		return "PSCI refuses";
	for (u64 start = ticks_now(); __atomic_load_n(&block->launch, __ATOMIC_SEQ_CST) != READY; cpu_relax())
		if (ticks_now() - start > PATIENCE_SECONDS * ticks_per_second &&
		    (advance(block, ASKED, GIVEN_UP) || advance(block, ARRIVED, GIVEN_UP)))
			return "it does not answer";
	if (!block->gic_private)
		return "the GIC does not serve it";
	running_cpus[cpu_count()] = block;
	cpu_add();
	return NULL;
}

void cpus_start(unsigned most)
{
	unsigned missing = 0;

	for (unsigned i = 0; cpu_here()->gic_private && i < firmware.cpu_count && cpu_count() < most; i++) {
		u64 affinity = firmware.cpus[i].affinity;
		const char *obstacle = affinity == (cpu_here()->mpidr & MPIDR_AFFINITY) ? NULL : start_cpu(affinity);

		if (obstacle) {
			machine_note("the CPU with MPIDR %#llx did not start: %s", affinity, obstacle);
			missing++;
		}
	}
	if (missing)
		machine_describe("cpus-missing", "%u", missing);
}

u32 cpu_core_type(unsigned cpu)
{
	for_each_cpu(other)
		if ((running_cpus[other]->midr ^ running_cpus[cpu]->midr) & MIDR_DESIGN)
			return running_cpus[cpu]->midr & MIDR_DESIGN;
	return 0;
}

/* With MT set, affinity level 0 numbers the threads of a core. */
bool cpus_are_siblings(unsigned a, unsigned b)
{
	u64 first = running_cpus[a]->mpidr, second = running_cpus[b]->mpidr;

	return a != b && (first & MPIDR_MT) && (first ^ second) >> 8 == 0;
}
