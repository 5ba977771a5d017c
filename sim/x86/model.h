/*
 * The simulated x86 machine, as its hypervisor sees it. The hypervisor reports what the guest did and carries out what
 * the machine answers; identity, counting, time, faults and noise are all decided here.
 *
 * After each exit: sim_run() with the work since the entry; the call for the intercepted instruction, if there is one;
 * sim_take_signals(); then sim_needs() and sim_budget() for the next entry.
 *
 * An instruction retires after its effect: the WRMSR that enables a counter is counted, the one that disables it is
 * not, and RDPMC does not see itself. Each call below that stands for an instruction retires it and charges its whole
 * cost, unless it faults. Any other instruction that the hypervisor completes goes through sim_run().
 */
#pragma once

#include "lib/sim_settings.h"
#include "sim/x86/branch.h"

#define SIM_MAX_CPUS 8
#define SIM_NEVER (~0ULL)

struct sim_cpu;

/* Builds the machine that the settings name. False, with the reason in `why`, if it must be refused. */
bool sim_create(const struct sim_settings *settings, unsigned cpu_count, char *why, size_t why_size);
struct sim_cpu *sim_cpu(unsigned index);

enum sim_apic {
	SIM_APIC_ABSENT,
	SIM_APIC_OFF, /* firmware cleared its enable bit, which the guest may set again */
	SIM_APIC_XAPIC,
	SIM_APIC_X2APIC_OFFERED,
	SIM_APIC_X2APIC_ENABLED,
};

enum sim_apic sim_apic_at_boot(void);

/* Tells the model that the guest was moved to another QEMU. */
void sim_migrated(struct sim_cpu *cpu);

/* Running */

/* This is what the guest did, all in one ring. The kinds overlap: a branch is also counted as an instruction. */
struct sim_work {
	u64 instructions;
	u64 branches;	   /* taken or not, near or far */
	u64 conditional;   /* of the branches: Jcc, LOOP, JCXZ */
	u64 mispredicts;   /* of the branches */
	u64 far_transfers; /* of the branches: far CALL, JMP and RET, IRET, INT n, SYSCALL, SYSRET */
	u64 locked;	   /* instructions with a LOCK prefix */
	u64 data_accesses;
	u64 cache_misses; /* of the data accesses */
	u64 extra_passes; /* of REP instructions: each takes an instruction's time, but retires nothing */
};

/* Sets the ring of all the work that follows. It need only be right while SIM_NEED_RINGS is set. */
void sim_set_ring(struct sim_cpu *cpu, unsigned ring);

/* Which side of SVM runs, for the HostOnly and GuestOnly bits of AMD's selectors. */
enum sim_svm_mode {
	SIM_SVM_OFF, /* EFER.SVME is clear */
	SIM_SVM_HOST,
	SIM_SVM_GUEST,
};

void sim_set_svm_mode(struct sim_cpu *cpu, enum sim_svm_mode mode);
/* VMRUN retires after its effect, and so in the mode and ring of the guest that it enters. */
void sim_vmrun(struct sim_cpu *cpu, u64 next_address);

/* `next_address` is the guest's RIP after the work. */
void sim_run(struct sim_cpu *cpu, const struct sim_work *work, u64 next_address);

/* At most this many instructions (1 or more, or SIM_NEVER) may retire before the next sim_run(). */
u64 sim_budget(const struct sim_cpu *cpu);

/*
 * sim_halt() spends time halted, and sim_halt_budget() says how much may pass before a signal is due. HLT itself goes
 * through sim_run().
 */
void sim_halt(struct sim_cpu *cpu, u64 ticks);
u64 sim_halt_budget(const struct sim_cpu *cpu);

/*
 * The CPU's clock, from 0: instructions, costs, halts and stalls. With hidden exits the guest's TSC at each entry is
 * this plus a constant. Without SIM_NEED_RDTSC it gains exactly one tick for each instruction of sim_run().
 */
u64 sim_clock(const struct sim_cpu *cpu);

/*
 * These things are costly to watch, so the hypervisor watches them only on demand. The needs may change with any call.
 */
enum sim_need {
	SIM_NEED_RINGS = 1,	  /* sim_run() and sim_set_ring() at each change of ring */
	SIM_NEED_RDTSC = 2,	  /* sim_rdtsc() for RDTSC and RDTSCP, if exits are hidden */
	SIM_NEED_MISPREDICTS = 4, /* in struct sim_work; may be left 0 otherwise */
	SIM_NEED_CACHE = 8,	  /* data_accesses and cache_misses, likewise */
	SIM_NEED_PCI = 16,	  /* sim_pci_read() and sim_pci_write(); constant from boot */
	SIM_NEED_USER_RDPMC = 32, /* for a planted fault: CR4.PCE set at each MSR exit */
	SIM_NEED_BRANCHES = 64,	  /* sim_branch() */
	SIM_NEED_RECORDS = 128,	  /* sim_record_due() */
	SIM_NEED_FACILITIES = SIM_NEED_BRANCHES | SIM_NEED_RECORDS,
};

unsigned sim_needs(const struct sim_cpu *cpu);

/* LBRs and PEBS */

/* Returns a bit for each enum branch_type that is being recorded. */
unsigned sim_branch_types(const struct sim_cpu *cpu);
/* Reports a taken branch that ended in this ring, before its run's sim_run(). A run's last BRANCHES_KEPT will do. */
void sim_branch(struct sim_cpu *cpu, const struct branch *branch, unsigned ring);

/* The guest between two instructions. */
struct sim_guest {
	u64 flags, address, tsc;
	u64 registers[16]; /* as instructions number them */
	u64 xmm[32];
	/* Returns the word at this linear address, or NULL. */
	u64 *(*word)(const struct sim_guest *guest, u64 address);
	void *context;
};

/* Call this when an exit has been handled. If it returns true, sim_record() must follow. */
bool sim_record_due(struct sim_cpu *cpu, u64 next_address);
void sim_record(struct sim_cpu *cpu, const struct sim_guest *guest);

/* Interrupts */

enum sim_signal {
	SIM_SIGNAL_PMI = 1, /* deliver as LVTPC says, or drop it if LVTPC is masked */
	SIM_SIGNAL_NMI = 2, /* a plain NMI that bypasses LVTPC: IBS, or some other device's */
};

/* Returns and clears the signals that are due before the next instruction, skid included. */
unsigned sim_take_signals(struct sim_cpu *cpu);

/* Charges the `pmi` cost when an unmasked LVTPC accepts a PMI. Returns true if LVTPC must now mask itself. */
bool sim_pmi_accepted(struct sim_cpu *cpu);

/* The guest takes an interrupt or NMI (a PMI too; not an exception or INT n). Call it before the ring changes. */
void sim_interrupt(struct sim_cpu *cpu);

/* Instructions */

enum sim_outcome {
	SIM_DONE,
	SIM_GENERAL_PROTECTION,
	SIM_INVALID_OPCODE,
	SIM_NOT_MODELLED, /* nothing happened or retired: the hypervisor or QEMU has this register */
};

/*
 * `result` comes in as QEMU's answer for this leaf and is rewritten: vendor, signature, brand, leaf limits, topology,
 * the PMU's leaves and feature bits, the hypervisor bit and leaves. SVM and x2APIC bits are left to the hypervisor.
 */
void sim_cpuid(struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result);

/* Returns whether accesses to this MSR must be intercepted. The answer does not change after boot. */
bool sim_models_msr(u32 msr);

/* With guard=1 the hypervisor intercepts every WRMSR, and stops with an error if this says no. */
bool sim_kernel_may_write(const struct sim_cpu *cpu, u32 msr);

enum sim_outcome sim_rdmsr(struct sim_cpu *cpu, u32 msr, u64 *value);
enum sim_outcome sim_wrmsr(struct sim_cpu *cpu, u32 msr, u64 value);
/* A VM entry or exit loads or stores this MSR, which takes no instruction and no time. */
enum sim_outcome sim_switch_msr(struct sim_cpu *cpu, u32 msr, bool write, u64 *value);
enum sim_outcome sim_rdpmc(struct sim_cpu *cpu, u64 rcx, u64 *value); /* the caller has checked CR4.PCE */

/* `tsc` is what the guest would have read had the instruction not been intercepted; the result is what it reads. */
u64 sim_rdtsc(struct sim_cpu *cpu, u64 tsc);

/*
 * One instruction's access to a local APIC register, by memory or x2APIC MSR, named by its xAPIC offset. The hypervisor
 * performs it on its own APIC and then calls this, which retires it at the `apic` cost. A read comes in as that APIC's
 * value and may be rewritten: AMD's extended registers, from 0x400, exist only here.
 */
void sim_apic_read(struct sim_cpu *cpu, u32 offset, u32 *value);
void sim_apic_write(struct sim_cpu *cpu, u32 offset, u32 value);
/* Rewrites the value as a read would, but retires no instruction. */
void sim_apic_peek(const struct sim_cpu *cpu, u32 offset, u32 *value);

/*
 * These handle a 32-bit IN or OUT at port 0xcfc, where `address` is the last value written to port 0xcf8.
 * SIM_NOT_MODELLED leaves the access to QEMU.
 */
enum sim_outcome sim_pci_read(struct sim_cpu *cpu, u32 address, u32 *value);
enum sim_outcome sim_pci_write(struct sim_cpu *cpu, u32 address, u32 value);
