#include "kernel/x86/tables.h"

#include "kernel/cpu.h"
#include "kernel/x86/paging.h"

#define FLAT_SEGMENT (0xffffULL | 0xfULL << 48 | BIT(55) | BIT(47) | BIT(44))
#define CODE_SEGMENT (FLAT_SEGMENT | 0xbULL << 40 | CODE_DESCRIPTOR_SIZE_BITS)
#define DATA_SEGMENT (FLAT_SEGMENT | 0x3ULL << 40 | BIT(54))
#define FOR_USER (3ULL << 45)
#define AVAILABLE_TASK (0x89ULL << 40)
#define INTERRUPT_GATE (0x8eULL << 40)
#define TRAP_GATE (0x8fULL << 40)

enum {
	SAME_STACK,
	NMI_STACK,
	FAULT_STACK,
};

struct __attribute__((packed)) table_pointer {
	u16 limit;
	const void *base;
};

extern const char trap_stubs[];
void leave_user_entry(void);
void nmi_entry(void);
void nothing_entry(void);
void segments_load(void);

static u64 gdt[FIRST_TASK / 8 + 2 * CPUS_MAX];
static struct gate idt[VECTOR_COUNT];
static struct cpu_area *areas[CPUS_MAX];

static void set_gate(unsigned vector, uintptr_t handler, u64 type, unsigned stack)
{
	u64 low = (handler & 0xffff) | KERNEL_CODE << 16 | type | bit_field(handler, 31, 16) << 48;

	idt[vector] = make_gate(low, handler, stack);
}

static uintptr_t stub_of(unsigned vector)
{
	return (uintptr_t)trap_stubs + MIN(vector, VECTOR_OTHER) * TRAP_STUB_SIZE;
}

void tables_set_nmi_entry(void (*entry)(void))
{
	set_gate(VECTOR_NMI, (uintptr_t)(entry ? entry : nmi_entry), INTERRUPT_GATE, NMI_STACK);
}

void tables_build(void)
{
	gdt[KERNEL_CODE / 8] = CODE_SEGMENT;
	gdt[KERNEL_DATA / 8] = DATA_SEGMENT;
	gdt[USER_CODE / 8] = CODE_SEGMENT | FOR_USER;
	gdt[USER_DATA / 8] = DATA_SEGMENT | FOR_USER;
	for (unsigned vector = 0; vector < VECTOR_COUNT; vector++)
		set_gate(vector, stub_of(vector), INTERRUPT_GATE,
			 vector < VECTOR_EXCEPTIONS ? FAULT_STACK : SAME_STACK);
	tables_set_nmi_entry(NULL);
	set_double_fault_gate(&idt[VECTOR_DOUBLE_FAULT]);
	set_gate(VECTOR_LEAVE_USER, (uintptr_t)leave_user_entry, TRAP_GATE | FOR_USER, SAME_STACK);
	set_gate(VECTOR_NOTHING, (uintptr_t)nothing_entry, INTERRUPT_GATE | FOR_USER, SAME_STACK);
}

void tables_set_task(unsigned selector, const struct task_state *task)
{
	u64 base = (uintptr_t)task;

	gdt[selector / 8] =
		(sizeof(*task) - 1) | bit_field(base, 23, 0) << 16 | AVAILABLE_TASK | bit_field(base, 31, 24) << 56;
}

/* All that the kernel has lies below 4 GiB, so the upper half of a 64-bit descriptor stays 0. */
void tables_reload(unsigned cpu)
{
	const struct table_pointer gdt_pointer = {sizeof(gdt) - 1, gdt}, idt_pointer = {sizeof(idt) - 1, idt};
	u16 selector = (u16)(FIRST_TASK + 16 * cpu);
	struct cpu_area *area = areas[cpu];

	set_stacks(&area->task, (uintptr_t)area->ring0_stack + TRAP_STACK_SIZE,
		   (uintptr_t)area->nmi_stack + TRAP_STACK_SIZE, (uintptr_t)area->fault_stack + TRAP_STACK_SIZE);
	area->task.io_map = sizeof(area->task);
	tables_set_task(selector, &area->task);
	__asm__ volatile("lgdt %0" : : "m"(gdt_pointer) : "memory");
	segments_load();
	__asm__ volatile("ltr %0; lidt %1" : : "r"(selector), "m"(idt_pointer) : "memory");
}

void tables_load(unsigned cpu, struct cpu_area *area)
{
	areas[cpu] = area;
	tables_reload(cpu);
}

void tables_guard_stacks(struct cpu_area *area)
{
	paging_guard_stack(area->ring0_stack);
	paging_guard_stack(area->nmi_stack);
	paging_guard_stack(area->fault_stack);
}

unsigned cpu_index(void)
{
	return task_index();
}

struct cpu_area *cpu_area_here(void)
{
	return areas[cpu_index()];
}
