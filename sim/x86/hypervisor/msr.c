/* RDMSR and WRMSR: the model's registers first, then the hypervisor's, then QEMU's. */
#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/self_test.h"
#include "sim/x86/hypervisor/vmx/vmx.h"

#define MSR_TSC 0x10
#define MSR_APIC_BASE 0x1b
#define MSR_X2APIC 0x800
#define MSR_X2APIC_LAST 0x8ff
#define MSR_VM_CR 0xc0010114
#define MSR_SVM_LAST 0xc0010118

#define RANGE_SIZE 0x2000U
#define TRAP_READ 1U
#define TRAP_WRITE 2U

/* Any MSR outside these always exits. */
static const u32 ranges[] = {0, 0xc0000000, 0xc0010000};

static bool debugctl_was_set;

static bool is_x2apic(u32 msr)
{
	return msr >= MSR_X2APIC && msr <= MSR_X2APIC_LAST;
}

static bool is_own(u32 msr)
{
	u64 value;

	return msr == MSR_TSC || msr == MSR_APIC_BASE || msr == MSR_EFER || is_x2apic(msr) ||
	       (msr >= MSR_VM_CR && msr <= MSR_SVM_LAST) || (machine.vmx && vmx_read_msr(msr, &value));
}

/* An MSR's place in a map, or -1. */
static int slot_of(u32 msr)
{
	for (u32 i = 0; i < ARRAY_SIZE(ranges); i++)
		if (msr - ranges[i] < RANGE_SIZE)
			return (int)(i * RANGE_SIZE + msr - ranges[i]);
	return -1;
}

static bool is_qemus(u32 msr)
{
	return slot_of(msr) >= 0 && !is_own(msr);
}

static u32 traps_for(u32 msr)
{
	/* KVM reads DEBUGCTL before each entry, and no bit of it bears on AMD's counters. */
	if (msr == MSR_DEBUGCTL && machine.svm)
		return 0;
	/* On Intel's parts it does, but until a bit is set QEMU's answer of 0 is right. */
	if (msr == MSR_DEBUGCTL && machine.vmx && !debugctl_was_set)
		return TRAP_WRITE;
	/* SYSENTER_CS is QEMU's, but reads as 0 during a run in which system calls are watched. */
	if (is_own(msr) || msr == MSR_SYSENTER_CS || sim_models_msr(msr))
		return TRAP_READ | TRAP_WRITE;
	return machine.guard ? TRAP_WRITE : 0;
}

static void intercept(u32 slot)
{
	msr_map[slot / 4] |= (u8)(traps_for(ranges[slot / RANGE_SIZE] + slot % RANGE_SIZE) << slot % 4 * 2);
}

static void watch_debugctl(struct sim_cpu *cpu)
{
	u64 value = 0;

	sim_switch_msr(cpu, MSR_DEBUGCTL, false, &value);
	debugctl_was_set |= value != 0;
	intercept((u32)slot_of(MSR_DEBUGCTL));
}

void intercept_msrs(void)
{
	for (u32 slot = 0; slot < ARRAY_SIZE(ranges) * RANGE_SIZE; slot++)
		intercept(slot);
	if (machine.vmx)
		watch_debugctl(sim_cpu(0));
}

bool msr_map_traps(const u8 *map, const struct vcpu *vcpu)
{
	int slot = slot_of((u32)vcpu->world.registers[RCX]);

	return slot < 0 || map[slot / 4] >> slot % 4 * 2 & (vcpu->world.vmcb.exit_info_1 ? TRAP_WRITE : TRAP_READ);
}

static bool has_extended_registers(const struct vcpu *vcpu)
{
	u32 version = 0;

	sim_apic_peek(vcpu->model, APIC_VERSION, &version);
	return version >> 31;
}

static bool x2apic_allows(const struct vcpu *vcpu, u32 offset, bool write)
{
	if (!(vcpu->lapic.base & APIC_BASE_X2APIC))
		return false;
	switch (offset) {
	case APIC_ID:
	case APIC_VERSION:
	case APIC_PPR:
	case APIC_LDR:
	case APIC_ISR ... APIC_ERROR_STATUS - 1:
	case APIC_TIMER_CURRENT:
		return !write;
	case APIC_EOI:
	case APIC_SELF_IPI:
		return write;
	case APIC_TPR:
	case APIC_SPURIOUS:
	case APIC_ERROR_STATUS:
	case APIC_ICR:
	case APIC_LVT_TIMER ... APIC_TIMER_INITIAL:
	case APIC_TIMER_DIVIDE:
		return true;
	default:
		return offset >= APIC_EXTENDED && has_extended_registers(vcpu);
	}
}

static APART enum sim_outcome access_x2apic(struct vcpu *vcpu, u32 msr, bool write, u64 *value)
{
	u32 offset = (msr - MSR_X2APIC) * APIC_STRIDE, low = (u32)*value;

	if (!x2apic_allows(vcpu, offset, write) || (write && offset != APIC_ICR && *value != low))
		return SIM_GENERAL_PROTECTION;
	if (!write) {
		low = lapic_read(vcpu, offset);
		sim_apic_read(vcpu->model, offset, &low);
		*value = low | (offset == APIC_ICR ? (u64)lapic_read(vcpu, APIC_ICR_HIGH) << 32 : 0);
		return SIM_DONE;
	}
	if (offset == APIC_ICR)
		lapic_write(vcpu, APIC_ICR_HIGH, (u32)(*value >> 32));
	if (offset == APIC_SELF_IPI)
		lapic_accept(vcpu, (u8)low);
	lapic_write(vcpu, offset, low);
	sim_apic_write(vcpu->model, offset, low);
	return SIM_DONE;
}

static APART bool read_own(struct vcpu *vcpu, u32 msr, u64 *value)
{
	switch (msr) {
	case MSR_TSC:
		*value = vcpu_time(vcpu) + tsc_offset(vcpu);
		return true;
	case MSR_APIC_BASE:
		*value = vcpu->lapic.base;
		return machine.apic != SIM_APIC_ABSENT;
	case MSR_EFER:
		*value = vcpu->world.vmcb.efer & ~(vcpu->nested.enabled ? 0 : EFER_SVME);
		return true;
	case MSR_VM_CR:
		*value = 0;
		return machine.svm;
	case MSR_VM_HSAVE_PA:
		*value = vcpu->nested.save_area;
		return machine.svm;
	default:
		if (machine.vmx && (vmx_read_msr(msr, value) || hyperv_read_msr(vcpu, msr, value)))
			return true;
		*value = is_qemus(msr) ? real_rdmsr(msr) : 0;
		return is_qemus(msr);
	}
}

static bool write_efer(struct vcpu *vcpu, u64 value)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	if (value & ~(EFER_SCE | EFER_LME | EFER_LMA | EFER_NXE | (machine.svm ? EFER_SVME : 0)) ||
	    (vmcb->cr0 & CR0_PG && (value ^ vmcb->efer) & EFER_LME))
		return false;
	vmcb->efer = (vmcb->efer & EFER_LMA) | (value & ~EFER_LMA) | EFER_SVME;
	nested_enable(vcpu, value & EFER_SVME);
	return true;
}

static APART bool write_own(struct vcpu *vcpu, u32 msr, u64 value)
{
	switch (msr) {
	case MSR_TSC:
		vcpu->tsc_offset = value - vcpu_time(vcpu);
		return true;
	case MSR_APIC_BASE:
		if (machine.apic == SIM_APIC_ABSENT)
			return false;
		if (value & APIC_BASE_ENABLE && (value & ~(PAGE_SIZE - 1)) != APIC_ADDRESS)
			fail("the guest moves its local APIC to %#llx, which is not simulated",
			     value & ~(PAGE_SIZE - 1));
		return lapic_set_base(vcpu, value);
	case MSR_VM_HSAVE_PA:
		vcpu->nested.save_area = value;
		return machine.svm;
	case MSR_EFER:
		return write_efer(vcpu, value);
	default:
		if (is_qemus(msr))
			real_wrmsr(msr, value);
		return is_qemus(msr) || (machine.vmx && hyperv_write_msr(vcpu, msr, value));
	}
}

static enum sim_outcome access(struct vcpu *vcpu, u32 msr, bool write, u64 *value)
{
	enum sim_outcome outcome = write ? sim_wrmsr(vcpu->model, msr, *value) : sim_rdmsr(vcpu->model, msr, value);

	if (outcome != SIM_NOT_MODELLED)
		return outcome;
	if (is_x2apic(msr))
		return access_x2apic(vcpu, msr, write, value);
	if (!(write ? write_own(vcpu, msr, *value) : read_own(vcpu, msr, value)))
		return SIM_GENERAL_PROTECTION;
	retire_instruction(vcpu);
	return SIM_DONE;
}

void handle_msr(struct vcpu *vcpu)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;
	u32 msr = (u32)vcpu->world.registers[RCX];
	bool write = vmcb->exit_info_1;
	u64 value = vcpu->world.registers[RDX] << 32 | (u32)vmcb->rax;

	if (sim_needs(vcpu->model) & SIM_NEED_USER_RDPMC)
		vcpu->world.vmcb.cr4 |= CR4_PCE;
	if (write && machine.guard && !sim_kernel_may_write(vcpu->model, msr))
		fail("the guest writes %#llx to MSR %#x at %#llx, which is none of its business", value, msr,
		     vmcb->rip);
	if (!qemu_habits.nests_without_paging && !(vmcb->cr0 & CR0_PG) && !(vmcb->efer & EFER_LME) &&
	    sim_models_msr(msr))
		fail("this QEMU cannot keep a guest without paging away from the real APIC; a newer one can");

	enum sim_outcome outcome = access(vcpu, msr, write, &value);

	if (msr == MSR_DEBUGCTL && machine.vmx)
		watch_debugctl(vcpu->model);
	if (outcome == SIM_DONE && !write)
		return_in_edx_eax(vcpu, value);
	complete_instruction(vcpu, outcome);
}
