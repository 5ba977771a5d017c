#include "sim/x86/hypervisor/vcpu.h"

#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/vmx/vmx.h"

struct guest_machine machine;
struct vcpu vcpus[SIM_MAX_CPUS];

static struct vcpu *loaded;

void vcpus_power_on(void)
{
	for (unsigned index = 0; index < machine.cpu_count; index++) {
		struct vcpu *vcpu = &vcpus[index];

		vcpu->index = index;
		vcpu->model = sim_cpu(index);
		vcpu->ticks_per_256 = 256;
		world_reset(&vcpu->world);
		lapic_power_on(vcpu, machine.apic);
		xstate_power_on(&vcpu->xstate);
	}
	vcpus[0].activity = RUNNING;
}

static APART void unload(struct vcpu *vcpu)
{
	u64 *breakpoints = vcpu->breakpoints;

	vmsave(&vcpu->world.vmcb);
	xstate_save(&vcpu->xstate);
	__asm__ volatile("mov %%dr0, %0; mov %%dr1, %1; mov %%dr2, %2; mov %%dr3, %3"
			 : "=r"(breakpoints[0]), "=r"(breakpoints[1]), "=r"(breakpoints[2]), "=r"(breakpoints[3]));
	loaded = NULL;
}

void vcpu_load(struct vcpu *vcpu)
{
	const u64 *breakpoints = vcpu->breakpoints;

	if (vcpu == loaded)
		return;
	if (loaded)
		unload(loaded);
	vmload(&vcpu->world.vmcb);
	xstate_load(&vcpu->xstate);
	__asm__ volatile("mov %0, %%dr0; mov %1, %%dr1; mov %2, %%dr2; mov %3, %%dr3"
			 :
			 : "r"(breakpoints[0]), "r"(breakpoints[1]), "r"(breakpoints[2]), "r"(breakpoints[3]));
	if (in_vmx_guest(vcpu))
		vmx_load_ept(vcpu);
	loaded = vcpu;
}

/* INIT leaves the PMU, like every MSR, as it is. */
void vcpu_init(struct vcpu *vcpu)
{
	vcpu->activity = AWAITING_STARTUP;
	lapic_reset(vcpu);
}

void vcpu_startup(struct vcpu *vcpu, unsigned page)
{
	if (vcpu->activity != AWAITING_STARTUP)
		return;
	if (vcpu == loaded)
		unload(vcpu);
	world_reset(&vcpu->world);
	vcpu->world.vmcb.cs.selector = (u16)(page * PAGE_SIZE / 16);
	vcpu->world.vmcb.cs.base = page * PAGE_SIZE;
	vcpu->activity = RUNNING;
	vcpu->passing = PASS_NOTHING;
	vcpu->nmi_pending = vcpu->nmi_blocked = false;
	vcpu->nested.guest = NULL;
	vcpu->nested.vmx = (struct vmx){0};
	nested_enable(vcpu, false);
	vcpu->waited = true;
}
