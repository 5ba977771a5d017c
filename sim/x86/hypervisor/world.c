#include "sim/x86/hypervisor/world.h"

#include <cpuid.h>

#include "lib/memory.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/host_apic.h"
#include "sim/x86/hypervisor/memory_map.h"
#include "sim/x86/hypervisor/report.h"

#define LONGEST_BUDGET BIT(31)

/* switch.S knows this layout. */
struct crossing {
	volatile u32 *timer_register;
	u64 timer_count;
	u64 tsc_target, tsc_mask;
	u64 entered, left;
} crossing;

u8 msr_map[MSR_MAP_SIZE] PAGE_ALIGNED;
u8 port_map[PORT_MAP_SIZE] PAGE_ALIGNED;
u32 control_register_map;
struct plugin_page plugin_page;
struct world_costs world_costs;

void switch_plain(u64 *registers, struct vmcb *vmcb);
void switch_in_shadow(u64 *registers, struct vmcb *vmcb);

void world_enable(bool for_hypervisor)
{
	static u8 host_save_area[PAGE_SIZE] PAGE_ALIGNED;
	u32 eax, ebx, ecx, edx, features;

	__cpuid(LEAF_AMD_FEATURES, eax, ebx, features, edx);
	__cpuid(LEAF_SVM, eax, ebx, ecx, edx);
	if (!(features & AMD_ECX_SVM) || !(edx & SVM_EDX_NESTED_PAGING))
		fail("the simulator needs SVM with nested paging from QEMU (-accel tcg -cpu qemu64,+svm,+npt)");
	if (for_hypervisor && !(edx & SVM_EDX_VIRTUAL_GIF))
		fail("svm=1 needs the virtual global interrupt flag from QEMU (-cpu qemu64,+svm,+npt,+vgif)");
	/* Nested page tables may hold the no-execute bit only if EFER.NXE is set here. */
	real_wrmsr(MSR_EFER, real_rdmsr(MSR_EFER) | EFER_SVME | EFER_NXE);
	real_wrmsr(MSR_VM_HSAVE_PA, address_of(host_save_area));
	__asm__ volatile("clgi");
}

void world_use_own_maps(struct world *world)
{
	world->vmcb.nested_cr3 = memory_map_root();
	world->vmcb.msr_map = address_of(msr_map);
	world->vmcb.port_map = address_of(port_map);
	world->vmcb.register_intercepts[0] = control_register_map;
	world->vmcb.register_intercepts[1] = 0;
}

void world_reset(struct world *world)
{
	struct vmcb *vmcb = &world->vmcb;

	memset(world, 0, sizeof(*world));
	vmcb->asid = 1;
	vmcb->nested_paging = 1;
	world_use_own_maps(world);
	vmcb->interrupt_control = CONTROL_USUAL;
	vmcb->intercepts = INTERCEPT_ALWAYS | INTERCEPT(EXIT_WINDOW) | INTERCEPT_SVM_INSTRUCTIONS;

	vmcb->cs = (struct segment){.attributes = SEGMENT_CODE, .limit = 0xffff};
	vmcb->ds = (struct segment){.attributes = SEGMENT_DATA, .limit = 0xffff};
	vmcb->es = vmcb->ss = vmcb->fs = vmcb->gs = vmcb->ds;
	vmcb->gdtr.limit = vmcb->idtr.limit = 0xffff;
	vmcb->ldtr = (struct segment){.attributes = SEGMENT_LDT, .limit = 0xffff};
	vmcb->tr = (struct segment){.attributes = SEGMENT_TSS, .limit = 0xffff};
	vmcb->cr0 = CR0_ET;
	vmcb->efer = EFER_SVME;
	vmcb->rflags = RFLAGS_FIXED;
	vmcb->dr6 = 0xffff0ff0;
	vmcb->dr7 = DR7_FIXED;
}

/* Protected mode. The data segment's selector follows the code segment's. */
void world_set_flat_segments(struct world *world, u16 code_selector, u16 code_size)
{
	struct vmcb *vmcb = &world->vmcb;

	vmcb->cs = (struct segment){code_selector, SEGMENT_CODE | SEGMENT_PAGES | code_size, ~0U, 0};
	vmcb->ds = (struct segment){code_selector + 8, SEGMENT_DATA | SEGMENT_PAGES | SEGMENT_32_BIT, ~0U, 0};
	vmcb->es = vmcb->ss = vmcb->fs = vmcb->gs = vmcb->ds;
	vmcb->cr0 |= CR0_PE;
}

/* QEMU empties its TLB, which is most of an exit's cost, once more for each of CR0 and CR4 that a crossing changes. */
static void mirror_paging_modes(const struct vmcb *vmcb)
{
	static u64 mirrored;
	u64 modes = (vmcb->cr0 & CR0_WP) | (vmcb->cr4 & (CR4_PSE | CR4_PGE));
	u64 changed = modes ^ mirrored, cr0, cr4;

	if (!changed)
		return;
	mirrored = modes;
	__asm__ volatile("mov %%cr0, %0; mov %%cr4, %1" : "=r"(cr0), "=r"(cr4));
	__asm__ volatile("mov %0, %%cr0; mov %1, %%cr4"
			 :
			 : "r"(cr0 ^ (changed & CR0_WP)), "r"(cr4 ^ (changed & ~CR0_WP)));
}

static struct raw_work cross(struct world *world, const struct entry *entry)
{
	mirror_paging_modes(&world->vmcb);
	crossing.timer_count = MIN(entry->budget, LONGEST_BUDGET) + world_costs.timer_lead;
	crossing.timer_register = host_timer_prepare(crossing.timer_count);
	crossing.tsc_mask = entry->hide_exits ? ~0ULL : 0;
	crossing.tsc_target = entry->tsc - (world_costs.tsc_lead & crossing.tsc_mask);
	plugin_page = (struct plugin_page){.wanted = entry->watch | WATCH_INSTRUCTIONS, .repeating = world->repeating};

	if (world->vmcb.interrupt_shadow)
		switch_in_shadow(world->registers, &world->vmcb);
	else
		switch_plain(world->registers, &world->vmcb);

	statistics.exits++;
	world->repeating = plugin_page.repeating;
	world->irets = plugin_page.irets;
	world->trapped_size = plugin_page.trapped_size;
	struct raw_work work = {crossing.left - crossing.entered - world_costs.round_trip, plugin_page.counts};

	host_after_exit(crossing.entered, crossing.left, world_was_interrupted(world), work.instructions > 0);
	return work;
}

/*
 * QEMU delivers an injected interrupt a second time when its loop next stops to run timers. So an interrupt goes in as
 * a virtual one, which the guest, being ready, takes at once, unless a real interrupt gets there first.
 */
static struct raw_work cross_with_interrupt(struct world *world, const struct entry *entry)
{
	struct vmcb *vmcb = &world->vmcb;
	u32 event = vmcb->inject, window = vmcb->interrupt_control & CONTROL_WINDOW_REQUEST;
	u32 window_vector = vmcb->window_vector;
	u64 intercepts = vmcb->intercepts;

	vmcb->inject = 0;
	vmcb->window_vector = (u8)event;
	vmcb->interrupt_control |= CONTROL_WINDOW | CONTROL_IGNORE_TPR;
	vmcb->intercepts &= ~INTERCEPT(EXIT_WINDOW);

	struct raw_work work = cross(world, entry);

	if (vmcb->interrupt_control & CONTROL_WINDOW && world_was_interrupted(world) && !work.instructions)
		vmcb->inject = event;
	/* QEMU reports a virtual interrupt whose delivery was cut short as an exception. */
	if (vmcb->cut_short & EVENT_VALID && (u8)vmcb->cut_short == (u8)event && !work.instructions)
		vmcb->cut_short = event;
	vmcb->intercepts = intercepts;
	vmcb->window_vector = window_vector;
	vmcb->interrupt_control = (vmcb->interrupt_control & ~CONTROL_WINDOW_REQUEST) | window;
	return work;
}

struct raw_work world_run(struct world *world, const struct entry *entry)
{
	return injects_interrupt(&world->vmcb) ? cross_with_interrupt(world, entry) : cross(world, entry);
}
