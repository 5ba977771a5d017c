/* Starts the CPUs that ACPI lists, one at a time. They are numbered in the order in which they start. */
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/layout.h"
#include "kernel/x86/machine_check.h"
#include "kernel/x86/memory.h"
#include "kernel/x86/paging.h"
#include "kernel/x86/smp.h"
#include "kernel/x86/tables.h"
#include "lib/memory.h"

#define APIC_DM_INIT 0x500
#define APIC_DM_STARTUP 0x600
#define PATIENCE_MICROSECONDS 2000000

struct cpu_memory {
	u8 stack[STACK_SIZE];
	struct cpu_area area;
};

extern const u8 trampoline_start[], trampoline_end[];
_Noreturn void launch_main(void);

/* For trampoline.S. */
u32 launch_stack, launch_page_table;

static struct cpu_memory *launch_memory;
static bool arrived;

void launch_main(void)
{
	paging_enable();
	tables_load(cpu_count(), &launch_memory->area);
	machine_check_enable();
	while (!apic_join())
		__asm__ volatile("hlt");
	topology_read();
	__atomic_store_n(&arrived, true, __ATOMIC_SEQ_CST);
	cpu_serve();
}

static bool arrives_within(u64 microseconds)
{
	u64 start = ticks_now();

	while (!__atomic_load_n(&arrived, __ATOMIC_SEQ_CST)) {
		if (ticks_now() - start > ticks_in_microseconds(microseconds))
			return false;
		cpu_relax();
	}
	return true;
}

/* Recent CPUs and hypervisors need no pause after INIT, so the documented 10 ms are kept for a second attempt. */
static bool launch(u32 id, const void *trampoline)
{
	u32 start = APIC_DM_STARTUP | (u32)((uintptr_t)trampoline >> 12);

	arrived = false;
	__atomic_store_n(&launch_stack, (u32)(uintptr_t)launch_memory->stack + STACK_SIZE, __ATOMIC_SEQ_CST);
	apic_send(id, APIC_DM_INIT);
	arrives_within(10);
	apic_send(id, start);
	if (arrives_within(10000))
		return true;
	apic_send(id, start);
	if (arrives_within(200))
		return true;
	apic_send(id, start);
	if (arrives_within(PATIENCE_MICROSECONDS))
		return true;
	/* If the CPU wakes later, it must not take the next CPU's stack. */
	__atomic_store_n(&launch_stack, 0, __ATOMIC_SEQ_CST);
	apic_send(id, APIC_DM_INIT);
	return false;
}

/* Returns why it did not start, or NULL. */
static const char *start_cpu(u32 id)
{
	static void *trampoline;

	if (!apic_can_reach(id))
		return "only an x2APIC can address it";
	if (!trampoline)
		trampoline = memory_take_low_page();
	if (!trampoline)
		return "the memory map has no free page below 1 MiB";
	launch_memory = memory_take(sizeof(*launch_memory));
	if (!launch_memory)
		return "there is no memory left for its stacks";
	paging_guard_stack(launch_memory->stack);
	tables_guard_stacks(&launch_memory->area);
	memcpy(trampoline, trampoline_start, (uintptr_t)trampoline_end - (uintptr_t)trampoline_start);
	if (!launch(id, trampoline))
		return "it does not answer";
	cpu_add();
	return NULL;
}

static bool is_running(u32 id)
{
	for_each_cpu(cpu)
		if (cpu_places[cpu].apic_id == id)
			return true;
	return false;
}

void cpus_start(unsigned most)
{
	struct acpi_cpu listed = {0};
	unsigned long page_table;
	unsigned missing = 0;

	if (apic_obstacle())
		return;
	topology_read();
	__asm__("mov %%cr3, %0" : "=r"(page_table));
	launch_page_table = (u32)page_table;
	while (cpu_count() < most && acpi_next_cpu(&listed)) {
		const char *obstacle = is_running(listed.id) ? NULL : start_cpu(listed.id);

		if (obstacle) {
			machine_note("the CPU with APIC id %u did not start: %s", listed.id, obstacle);
			missing++;
		}
	}
	if (missing)
		machine_describe("cpus-missing", "%u", missing);
}

void cpu_wake(unsigned cpu)
{
	apic_send(cpu_places[cpu].apic_id, VECTOR_WAKE);
}

void cpu_relax(void)
{
	__asm__ volatile("pause" ::: "memory");
}
