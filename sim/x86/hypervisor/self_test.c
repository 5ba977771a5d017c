#include "sim/x86/hypervisor/self_test.h"

#include "sim/x86/hypervisor/apic_registers.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/world.h"

#define ALL_BUDGETS_UP_TO 64
#define AMPLE 1000
#define LEADING_NOPS 3
#define TEST_VECTOR 16

extern const char probe_spin[], probe_rdtsc_value[], probe_repeat[], probe_cpuid[], probe_msr[], probe_rdpmc[],
	probe_rdtsc[], probe_hlt[], probe_pause[], probe_port[], probe_iret[], probe_int[], probe_vmrun[], probe_ud2[],
	probe_syscall[], probe_load[];

struct qemu_habits qemu_habits;

static struct world world PAGE_ALIGNED, pristine;
static struct vmcb *const vmcb = &world.vmcb;

static void expect(const char *what, u64 seen, u64 expected)
{
	if (seen != expected)
		fail("the timing self-test failed: %s: expected %llu, saw %llu. The simulator needs a QEMU with "
		     "-accel tcg -icount shift=0,sleep=off",
		     what, expected, seen);
}

/* The probes share the hypervisor's page tables and segments. Every event leads to the spin. */
static void build_guest(void)
{
	static u64 idt[TEST_VECTOR + 1][2], stack[16];
	struct table_pointer gdt;

	for (size_t vector = 0; vector < ARRAY_SIZE(idt); vector++)
		idt[vector][0] = interrupt_gate(probe_spin);
	world_reset(&pristine);
	world_set_flat_segments(&pristine, 8, SEGMENT_LONG);
	__asm__ volatile("sgdt %0; mov %%cr3, %1" : "=m"(gdt), "=r"(pristine.vmcb.cr3));
	pristine.vmcb.gdtr = (struct segment){.limit = gdt.limit, .base = gdt.base};
	pristine.vmcb.idtr = (struct segment){.limit = sizeof(idt) - 1, .base = address_of(idt)};
	pristine.vmcb.rsp = address_of(stack + ARRAY_SIZE(stack));
	pristine.vmcb.cr0 |= CR0_PG;
	pristine.vmcb.cr4 = CR4_PAE;
	pristine.vmcb.efer |= EFER_LME | EFER_LMA;
}

static void start_at(const char *probe)
{
	world = pristine;
	vmcb->rip = address_of(probe);
}

static struct raw_work run(u64 budget)
{
	return world_run(&world, &(struct entry){.budget = budget, .hide_exits = true});
}

/* The spin's own evidence of how many instructions it ran. */
static u64 spun(void)
{
	return 2 * world.registers[RBX] - (vmcb->rip != address_of(probe_spin));
}

static void calibrate(void)
{
	start_at(probe_spin);
	world_costs.round_trip = run(AMPLE).instructions;
	world_costs.round_trip -= spun();
	world_costs.timer_lead = AMPLE - spun();
	if (world_costs.round_trip >= AMPLE || world_costs.timer_lead >= AMPLE)
		expect("instructions in a timed run", spun(), AMPLE);

	start_at(probe_rdtsc_value);
	run(1);
	world_costs.tsc_lead = vmcb->rax;
}

static void test_budget(u64 budget, u32 event)
{
	start_at(event ? probe_hlt : probe_spin);
	vmcb->inject = event;
	vmcb->rflags |= RFLAGS_IF;

	struct raw_work work = run(budget);

	expect("instructions run", spun(), budget);
	expect("instructions counted", work.instructions, budget);
	if (budget > 1 && !work.counts.branches)
		fail("the simulator's plugin counts no branches: QEMU must load barepmu-sim-plugin.so with -plugin");
	expect("branches counted", work.counts.branches, budget / 2);
}

static void test_budgets(void)
{
	/* QEMU hands out its instruction budget in 16-bit portions. */
	static const u64 long_budgets[] = {511, 512, 513, 65535, 65536, 65537, 100003};

	for (u64 budget = 1; budget <= ALL_BUDGETS_UP_TO; budget++)
		test_budget(budget, 0);
	for (size_t i = 0; i < ARRAY_SIZE(long_budgets); i++)
		test_budget(long_budgets[i], 0);
	for (u64 budget = 1; budget <= 2; budget++) {
		test_budget(budget, EVENT_VALID | EVENT_INTERRUPT | TEST_VECTOR);
		test_budget(budget, EVENT_VALID | EVENT_NMI | EXCEPTION_NMI);
		test_budget(budget, EVENT_VALID | EVENT_EXCEPTION | EXCEPTION_INVALID_OPCODE);
	}
}

static void test_hidden_tsc(void)
{
	start_at(probe_rdtsc_value);
	world_run(&world, &(struct entry){.budget = AMPLE, .hide_exits = true, .tsc = 12345});
	expect("the TSC at entry", vmcb->rax, 12345);
}

static void test_repeat(void)
{
	start_at(probe_repeat);
	world.registers[RCX] = 5;

	struct raw_work work = run(AMPLE);

	expect("REP", work.instructions - work.counts.repeats - qemu_habits.counted[EXIT_HLT], 1);
}

static void test_interrupt_shadow(bool shadow)
{
	start_at(probe_spin);
	vmcb->rflags |= RFLAGS_IF;
	vmcb->interrupt_control |= CONTROL_WINDOW | CONTROL_IGNORE_TPR;
	vmcb->interrupt_shadow = shadow;
	expect("instructions before an interrupt", run(AMPLE).instructions, shadow);
}

static bool is_counted(const char *probe, u64 exit_code)
{
	start_at(probe);
	vmcb->intercepts |= INTERCEPT(EXIT_RDTSC) | INTERCEPT(EXIT_PAUSE) | INTERCEPT(EXIT_IRET) | INTERCEPT(EXIT_INT);
	vmcb->exception_intercepts = ~0U;
	world.registers[RCX] = MSR_EFER;
	world.registers[RSI] = APIC_ADDRESS;

	u64 counted = run(AMPLE).instructions - LEADING_NOPS;

	expect("an intercept's exit code", vmcb->exit_code, exit_code);
	expect("the offset of an intercepted instruction", vmcb->rip - address_of(probe), LEADING_NOPS);
	expect("the count of an intercepted instruction", counted, counted != 0);
	return counted;
}

static void learn_habits(void)
{
	static const struct {
		const char *probe;
		enum exit_code code;
	} exits[] = {
		{probe_cpuid, EXIT_CPUID}, {probe_msr, EXIT_MSR},   {probe_rdpmc, EXIT_RDPMC},
		{probe_rdtsc, EXIT_RDTSC}, {probe_hlt, EXIT_HLT},   {probe_pause, EXIT_PAUSE},
		{probe_port, EXIT_PORT},   {probe_iret, EXIT_IRET}, {probe_int, EXIT_INT},
		{probe_vmrun, EXIT_VMRUN},
	};

	for (size_t i = 0; i < ARRAY_SIZE(exits); i++)
		qemu_habits.counted[exits[i].code] = is_counted(exits[i].probe, exits[i].code);
	qemu_habits.counted_if_invalid = is_counted(probe_ud2, EXIT_FOR(EXCEPTION_INVALID_OPCODE));
	qemu_habits.counted_system_call = is_counted(probe_syscall, EXIT_FOR(EXCEPTION_INVALID_OPCODE));
	expect("the count of a nested page fault", is_counted(probe_load, EXIT_NESTED_FAULT), 0);

	world_reset(&world);
	world_set_flat_segments(&world, 8, SEGMENT_32_BIT);
	vmcb->rip = address_of(probe_load);
	world.registers[RSI] = APIC_ADDRESS;
	run(AMPLE);
	qemu_habits.nests_without_paging = vmcb->exit_code == EXIT_NESTED_FAULT;
}

void self_test(void)
{
	build_guest();
	calibrate();
	test_budgets();
	test_hidden_tsc();
	learn_habits();
	test_repeat();
	test_interrupt_shadow(false);
	test_interrupt_shadow(true);
	statistics.exits = 0;
}
