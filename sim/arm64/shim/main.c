/* QEMU loads the guest as it would with no shim, but starts its first CPU here. */
#include "sim/arm64/shim/shim.h"

#define HCR_VM BIT(0)
#define HCR_FMO BIT(3)
#define HCR_TWI BIT(13)
#define HCR_TID3 BIT(18)
#define HCR_TSC BIT(19)
#define HCR_RW BIT(31)
#define MDCR_HPMN low_bits(5)
#define MDCR_TPM BIT(6)
#define PMUSERENR_EN 1
#define CNTHP_ENABLE 1

/* What QEMU would run first: six instructions that load x0 and jump (bootloader_aarch64[] in its hw/arm/boot.c). */
struct boot_stub {
	u32 code[6];
	u64 tree, entry;
};

#define LOAD_X0 0x580000c0
#define IMAGE_MAGIC_AT 56
#define IMAGE_MAGIC 0x644d5241

struct arm_machine machine;
struct vcpu vcpus[ARM_MAX_CPUS];
unsigned cpu_count;
u8 stacks[ARM_MAX_CPUS][STACK_SIZE] __attribute__((aligned(16)));

extern const char start[];

/* Any other bit of the real PMUSERENR_EL0 would let EL0 past MDCR_EL2.TPM in QEMU. */
static void start_cpu(struct vcpu *vcpu)
{
	vcpu->index = (unsigned)(vcpu - vcpus);
	vcpu->due = ARM_NEVER;
	arm_reset(&vcpu->pmu, &machine, vcpu->index);
	identity_start();
	gic_start(vcpu);
	world_cancel_alarm(&vcpu->world);
	WRITE(cnthp_ctl_el2, CNTHP_ENABLE);
	WRITE(cnthctl_el2, 0);
	WRITE(pmuserenr_el0, PMUSERENR_EN);
	WRITE(mdcr_el2, (READ(mdcr_el2) & MDCR_HPMN) | MDCR_TPM);
	memory_set_fence(vcpu, FENCE_NONE);
	WRITE(hcr_el2, HCR_VM | HCR_FMO | HCR_TWI | HCR_TID3 | HCR_TSC | HCR_RW);
}

static void create_machine(void *tree)
{
	static struct sim_settings settings;
	char why[200];

	tree_adopt(tree, &settings);
	if (cpu_count > ARM_MAX_CPUS)
		refuse("the simulator takes 1 to %u CPUs, not %u", ARM_MAX_CPUS, cpu_count);
	if (!arm_machine_create(&machine, &settings, why, sizeof(why)))
		refuse("%s", why);
	if (machine.fault == FAULT_WRONG_INTERRUPT)
		tree_misname_interrupt(tree);
}

static void start_machine(void)
{
	const struct boot_stub *stub = (const void *)SHIM_BLOCK;

	if (stub->code[0] != LOAD_X0 || stub->entry < SHIM_BLOCK + SHIM_BLOCK_SIZE ||
	    *(const u32 *)(stub->entry + IMAGE_MAGIC_AT) != IMAGE_MAGIC)
		refuse("the guest is no arm64 Image, or is one from before Linux 5.8 that must lie where the simulator "
		       "does");
	create_machine((void *)stub->tree);
	memory_map();
	start_cpu(vcpus);
	timers_take_head_start(vcpus);
	self_test(vcpus);
	memory_hide_shim();
	for (unsigned cpu = 1; cpu < cpu_count; cpu++)
		if (qemu_psci(PSCI_CPU_ON, cpu, (uintptr_t)start))
			fail("QEMU does not start CPU %u", cpu);
	schedule_await_sleepers();
	firmware_start_cpu(vcpus, stub->entry, stub->tree);
}

void shim_main(unsigned cpu)
{
	if (cpu == 0) {
		start_machine();
	} else {
		start_cpu(&vcpus[cpu]);
		schedule_sleep(&vcpus[cpu]);
	}
	run_guest(&vcpus[cpu]);
}

void shim_fault(void)
{
	fail("an exception that it cannot handle, at %#llx, with the syndrome %#llx and the address %#llx",
	     READ(elr_el2), READ(esr_el2), READ(far_el2));
}
