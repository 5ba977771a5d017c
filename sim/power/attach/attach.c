/*
 * Puts the model under an unchanged kernel. No hypervisor can trap the PMU's registers under QEMU, so the linker sends
 * four of the kernel's calls here, and these swap each accessor instruction for one that traps to the model: in the
 * image at boot, and later in any code that the kernel writes.
 */
#include "kernel/power/hooks.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"
#include "sim/options.h"
#include "sim/power/attach/emulate.h"
#include "sim/power/attach/frame.h"

#define H_ENTER 0x08
#define H_REGISTER_PROC_TBL 0x37c
#define H_FUNCTION (-2)
#define VECTORS_START 0x100
#define VECTORS_SIZE 0x2000

#define STORE_R0 0xf8000000U
#define LOAD_R0_IMMEDIATE 0x38000000U
#define BRANCH_ABSOLUTE 0x48000002U

__typeof__(tree_property) __real_tree_property, __wrap_tree_property;
__typeof__(vectors_install) __real_vectors_install, __wrap_vectors_install;
__typeof__(code_sync) __real_code_sync, __wrap_code_sync;
__typeof__(hypercall) __wrap_hypercall;

extern u32 text_start[], text_end[];

static struct sim_settings settings;
static char complaint[200];

long __wrap_tree_property(const char *path, const char *name, void *value, size_t size)
{
	if (text_equal(path, "/hypervisor") && text_equal(name, "compatible"))
		return (long)format(value, size, "barepmu-sim") + 1;
	/* This property names the processor that QEMU emulates, and not the simulated one, so we hide it. */
	if (text_equal(name, "cpu-version"))
		return TREE_ABSENT;
	long length = __real_tree_property(path, name, value, size);

	if (length > 0 && text_equal(name, "bootargs"))
		sim_take_settings(&settings, value, complaint, sizeof(complaint));
	return length;
}

/* KVM refuses H_ENTER to a radix guest (Linux, kvmppc_do_h_enter). The emulator's clock would count time asleep. */
s64 __wrap_hypercall(u64 words[HYPERCALL_WORDS])
{
	if ((words[0] == H_ENTER && has(&model, TRAIT_UNDER_RADIX_KVM)) ||
	    (words[0] == H_REGISTER_PROC_TBL && has(&model, TRAIT_REFUSES_RADIX)))
		return H_FUNCTION;
	if (words[0] != H_CEDE)
		return __real_hypercall(words);
	__asm__ volatile(".long %0" : : "i"(DIVERTED_OPCODE << 26 | WAIT << 1) : "memory");
	return 0;
}

static void divert_all(void *code, size_t size, bool hypercalls)
{
	for (u32 *instruction = code; instruction < (u32 *)code + size / 4; instruction++)
		if (divert(*instruction, hypercalls) != *instruction)
			*instruction = divert(*instruction, hypercalls);
	__real_code_sync(code, size);
}

void __wrap_code_sync(void *code, size_t size)
{
	divert_all(code, size, true);
}

/* The kernel's vectors run as well from another address. Every interrupt comes to the simulator first. */
static void take_vectors(void)
{
	memcpy((void *)(KERNEL_VECTORS + VECTORS_START), (void *)VECTORS_START, VECTORS_SIZE);
	for (u32 vector = VECTORS_START; vector < 0x1000; vector += 0x20) {
		u32 *code = (u32 *)(uintptr_t)vector;

		code[0] = STORE_R0 | GUEST_GPR(0);
		code[1] = LOAD_R0_IMMEDIATE | vector;
		code[2] = BRANCH_ABSOLUTE | (u32)(uintptr_t)simulator_entry;
	}
	__real_code_sync((void *)VECTORS_START, KERNEL_VECTORS + VECTORS_SIZE);
}

void __wrap_vectors_install(void)
{
	char why[200];

	__real_vectors_install();
	take_vectors();
	divert_all(text_start, 4 * (size_t)(text_end - text_start), false);
	bool accepted = power_model_start(&model, &settings, why, sizeof(why));

	power_set_state(&model, simulator_begin());
	if (complaint[0] || !accepted)
		machine_refuse("simulator: %s", complaint[0] ? complaint : why);
	if (!clock_is_exact())
		machine_refuse(
			"simulator: its clock does not count instructions; it needs -cpu power9 and -icount shift=0");
}
