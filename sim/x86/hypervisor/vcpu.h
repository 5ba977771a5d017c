/* The guest's processors. They all take turns on QEMU's first one, so that its instruction clock has one user. */
#pragma once

#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/lapic.h"
#include "sim/x86/hypervisor/world.h"
#include "sim/x86/hypervisor/xstate.h"
#include "sim/x86/model.h"

#define RINGS 4

enum activity {
	AWAITING_STARTUP,
	RUNNING,
	HALTED
};

/* An intercepted instruction that QEMU must now run itself. */
enum passage {
	PASS_NOTHING,
	PASS_IRET,
	PASS_INT,
	PASS_SYSTEM_CALL
};

struct vmx {
	bool enabled;	      /* CR4.VMXE */
	bool on;	      /* since VMXON */
	struct vmcs *current; /* or NULL */
	u64 assist_page;      /* Hyper-V's MSR */
};

/* The state of a guest that is a hypervisor: see nested.h. */
struct nested {
	struct vmcb *guest;		     /* the operand of its VMRUN, while that guest runs */
	bool enabled;			     /* EFER.SVME */
	u64 host_xcr0;			     /* as the host had it at VMRUN */
	u64 save_area;			     /* VM_HSAVE_PA, which is only stored */
	u64 repeating, counted_early[RINGS]; /* of the level that is not running */
	struct vmx vmx;
	struct vmcb host; /* parked, while its guest runs */
};

/* All that most exits need is in the VMCB's own page. */
struct vcpu {
	struct world world;
	struct lapic lapic;
	struct sim_cpu *model;
	unsigned index;
	enum activity activity;
	enum passage passing;
	bool nmi_pending, nmi_blocked;
	bool waited;   /* it gave up its turn, and so its clock must catch up with the others' */
	unsigned ring; /* as the model was last told */
	u64 tsc_offset;
	u64 rested_until;	  /* the real time up to which a halt has been accounted for */
	u64 counted_early[RINGS]; /* unfinished REPs, which will be counted again */
	u64 ticks_per_256;	  /* how long 256 instructions took, in the last run of some length */
	struct nested nested;

	/* What neither VMRUN nor VMLOAD switches. */
	struct xstate xstate;
	u64 breakpoints[4];
} PAGE_ALIGNED;

extern struct guest_machine {
	unsigned cpu_count;
	enum sim_apic apic;
	bool hide_exits;
	bool guard;
	bool svm, vmx;
} machine;

extern struct vcpu vcpus[SIM_MAX_CPUS];

void vcpus_power_on(void);
/* The INIT and start-up IPIs. */
void vcpu_init(struct vcpu *vcpu);
void vcpu_startup(struct vcpu *vcpu, unsigned page);
/* Gives it QEMU's processor. */
void vcpu_load(struct vcpu *vcpu);

/* The clock of its TSC and its APIC timer. */
static inline u64 vcpu_time(const struct vcpu *vcpu)
{
	return machine.hide_exits ? sim_clock(vcpu->model) : real_time();
}

static inline void vcpu_set_ring(struct vcpu *vcpu, unsigned ring)
{
	if (ring != vcpu->ring)
		sim_set_ring(vcpu->model, ring);
	vcpu->ring = ring;
}
