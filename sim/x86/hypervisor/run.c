/* The hypervisor's loop: enter the guest for as long as the model allows, account for the run, handle the exit. */
#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/facilities.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/schedule.h"
#include "sim/x86/hypervisor/shortcut.h"
#include "sim/x86/hypervisor/vmx/vmx.h"

#define SYSENTER_OR_SYSEXIT TWO_BYTE(0x34)
#define IRETQ 0xcf48
/* Under these, a run's counts cannot be split after its first instruction. */
#define NEEDS_OF_EACH_INSTRUCTION (SIM_NEED_MISPREDICTS | SIM_NEED_CACHE | SIM_NEED_FACILITIES)
/* QEMU counts some instructions that raise these, so they are always seen. */
#define MISCOUNTED_EXCEPTIONS (1U << EXCEPTION_INVALID_OPCODE | 1U << EXCEPTION_GENERAL_PROTECTION)

/* What is cleared during a run to make system calls fault, and so be seen. */
static struct {
	u64 efer, sysenter_cs;
} withheld;

/* The usual case, in which there is no need to ask the scheduler. */
static bool is_alone(void)
{
	return machine.cpu_count == 1 && machine.hide_exits;
}

static void withhold_system_calls(struct vmcb *vmcb, bool withhold)
{
	withheld.efer = withhold ? vmcb->efer & EFER_SCE : 0;
	withheld.sysenter_cs = withhold ? real_rdmsr(MSR_SYSENTER_CS) : 0;
	vmcb->efer &= ~withheld.efer;
	if (withheld.sysenter_cs)
		real_wrmsr(MSR_SYSENTER_CS, 0);
}

static void restore_system_calls(struct vmcb *vmcb)
{
	vmcb->efer |= withheld.efer;
	if (withheld.sysenter_cs)
		real_wrmsr(MSR_SYSENTER_CS, withheld.sysenter_cs);
}

/* Of a host's SVM instructions, QEMU runs those itself that have no bearing on the hypervisor. */
static u64 svm_intercepts(const struct vcpu *vcpu, bool rings)
{
	u64 harmless = 0;

	if (vcpu->nested.guest)
		return INTERCEPT_SVM_INSTRUCTIONS | vcpu->nested.guest->intercepts;
	if (vcpu->nested.enabled)
		harmless = INTERCEPT(EXIT_CLGI) | (events_waiting(vcpu) ? 0 : INTERCEPT(EXIT_STGI)) |
			   (rings ? 0 : INTERCEPT(EXIT_VMLOAD) | INTERCEPT(EXIT_VMSAVE));
	return INTERCEPT(EXIT_WINDOW) | (INTERCEPT_SVM_INSTRUCTIONS & ~harmless);
}

/* SVM has no intercept for a change of ring, so each way out of `ring` is intercepted, and then let pass. */
static void choose_intercepts(struct vcpu *vcpu, unsigned needs, unsigned ring)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	bool rings = needs & SIM_NEED_RINGS;
	u64 intercepts = INTERCEPT_ALWAYS | svm_intercepts(vcpu, rings);

	/* The plugin tells of the IRET that ends an NMI. An exit is needed only if another NMI, or a host, awaits it.
	 */
	bool awaited = vcpu->nmi_blocked && (vcpu->nmi_pending || in_vmx_guest(vcpu));

	if ((awaited || (rings && ring < 3)) && vcpu->passing != PASS_IRET)
		intercepts |= INTERCEPT(EXIT_IRET);
	if (rings && ring > 0 && vcpu->passing != PASS_INT)
		intercepts |= INTERCEPT(EXIT_INT);
	if (needs & SIM_NEED_RDTSC && machine.hide_exits)
		intercepts |= INTERCEPT(EXIT_RDTSC);
	if (!is_alone() && schedule_wants_pauses(vcpu))
		intercepts |= INTERCEPT(EXIT_PAUSE);
	vmcb->intercepts = intercepts;
	vmcb->exception_intercepts = (rings && (ring || vcpu->ring) ? ~0U : MISCOUNTED_EXCEPTIONS) |
				     (vcpu->nested.guest ? vcpu->nested.guest->exception_intercepts : 0);
	withhold_system_calls(vmcb, rings && vcpu->passing != PASS_SYSTEM_CALL);
}

/* Under noise a tick is not an instruction, and the last rate has to serve as a forecast. */
static u64 instructions_in(const struct vcpu *vcpu, u64 ticks, unsigned needs)
{
	if (ticks == SIM_NEVER || !machine.hide_exits || !(needs & SIM_NEED_RDTSC))
		return ticks;
	return ticks * 256 / vcpu->ticks_per_256 + 1;
}

/*
 * Returns the ring that a passing INT or IRETQ enters from the other end, or else the present ring. The guest can run
 * on there, since that ring needs no intercept of the same instruction. In long mode an INT is taken to enter ring 0.
 */
static APART unsigned ring_ahead(const struct vcpu *vcpu, unsigned needs)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;
	u16 opcode = 0, code_selector = 0;

	if (needs & NEEDS_OF_EACH_INSTRUCTION || !in_64_bit_code(vmcb) || vcpu->nested.guest)
		return vcpu->ring;
	if (vcpu->passing == PASS_INT)
		return 0;
	copy_linear(vmcb, vmcb->rip, &opcode, sizeof(opcode), false);
	copy_linear(vmcb, vmcb->rsp + sizeof(u64), &code_selector, sizeof(code_selector), false);
	return opcode == IRETQ && code_selector % RINGS == 3 ? 3 : vcpu->ring;
}

static u64 budget_in(struct vcpu *vcpu, unsigned ring)
{
	sim_set_ring(vcpu->model, ring);

	u64 budget = sim_budget(vcpu->model);

	sim_set_ring(vcpu->model, vcpu->ring);
	return budget;
}

static struct entry prepare_entry(struct vcpu *vcpu)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;
	u64 timer = events_collect(vcpu);
	bool step = events_inject(vcpu);

	/* Taking an interrupt may itself count, cost time, or overflow a counter. */
	if (vmcb->inject) {
		vcpu_set_ring(vcpu, 0);
		timer = events_collect(vcpu);
		step = events_inject(vcpu);
	}

	unsigned needs = sim_needs(vcpu->model);
	u64 model = sim_budget(vcpu->model), turn = is_alone() ? SIM_NEVER : schedule_budget(vcpu);
	unsigned ring = vcpu->ring;

	/* The new ring's budget begins after the instruction that enters it. */
	if (vcpu->passing && needs & SIM_NEED_RINGS) {
		ring = ring_ahead(vcpu, needs);
		model = ring == vcpu->ring ? 1 : MIN(model - 1, budget_in(vcpu, ring)) + 1;
	}
	choose_intercepts(vcpu, needs, ring);
	timer = instructions_in(vcpu, timer, needs);
	return (struct entry){
		.budget = step ? 1 : MIN(MIN(model, turn), timer),
		.ring = ring,
		.hide_exits = machine.hide_exits,
		.facilities = needs & SIM_NEED_FACILITIES,
		.tsc = tsc_offset(vcpu) + (machine.hide_exits ? sim_clock(vcpu->model) : 0),
		.watch = (needs & SIM_NEED_MISPREDICTS ? WATCH_MISPREDICTS : 0U) |
			 (needs & SIM_NEED_CACHE ? WATCH_CACHE : 0U),
	};
}

static bool is_withheld_system_call(const struct vcpu *vcpu)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;

	if (vmcb->cut_short & EVENT_VALID)
		return false;
	if (vmcb->exit_code == EXIT_FOR(EXCEPTION_INVALID_OPCODE))
		return withheld.efer && is_system_call(fetch_instruction(vmcb).opcode);
	return vmcb->exit_code == EXIT_FOR(EXCEPTION_GENERAL_PROTECTION) && withheld.sysenter_cs &&
	       (fetch_instruction(vmcb).opcode & ~1U) == SYSENTER_OR_SYSEXIT;
}

static void handle_exit(struct vcpu *vcpu)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;

	if (world_was_interrupted(&vcpu->world))
		return;
	if (is_withheld_system_call(vcpu)) {
		vcpu->passing = PASS_SYSTEM_CALL;
		return;
	}
	if (machine.vmx && vmx_handle_exit(vcpu))
		return;
	if (vcpu->nested.guest && nested_intercepts(vcpu, vmcb->exit_code)) {
		nested_exit(vcpu, vmcb->exit_code, vmcb->exit_info_1, vmcb->exit_info_2);
		return;
	}
	switch (vmcb->exit_code) {
	case EXIT_WINDOW:
		break;
	case EXIT_EXCEPTION ... EXIT_INTERRUPT - 1:
		reflect_exception(vcpu);
		break;
	case EXIT_IRET:
		vcpu->passing = PASS_IRET;
		break;
	case EXIT_INT:
		vcpu->passing = PASS_INT;
		break;
	case EXIT_CPUID:
		handle_cpuid(vcpu);
		break;
	case EXIT_RDPMC:
		handle_rdpmc(vcpu);
		break;
	case EXIT_RDTSC:
		handle_rdtsc(vcpu);
		break;
	case EXIT_MSR:
		handle_msr(vcpu);
		break;
	case EXIT_PORT:
		handle_port(vcpu);
		break;
	case EXIT_NESTED_FAULT:
		handle_nested_fault(vcpu);
		break;
	case EXIT_HLT:
	case EXIT_PAUSE:
		skip_instruction(vcpu);
		retire_instruction(vcpu);
		(vmcb->exit_code == EXIT_HLT ? schedule_halt : schedule_pause)(vcpu);
		break;
	case EXIT_INVLPGA:
	case EXIT_VMRUN ... EXIT_SKINIT:
		handle_svm_instruction(vcpu);
		break;
	case EXIT_SHUTDOWN:
		shut_down(vcpu);
		break;
	default:
		fail("QEMU cannot run the guest at %#llx: SVM exit code %#llx", vmcb->rip, vmcb->exit_code);
	}
}

static struct raw_work run(struct vcpu *vcpu, const struct entry *entry)
{
	struct raw_work raw;

	vcpu->world.irets = 0;
	if (shortcut_run(vcpu, entry, &raw))
		return raw;
	return entry->facilities ? facilities_run(vcpu, *entry) : world_run(&vcpu->world, entry);
}

void run_guest(void)
{
	for (;;) {
		struct vcpu *vcpu = schedule_next();
		struct entry entry = prepare_entry(vcpu);
		u64 start = vcpu->world.vmcb.rip;
		struct raw_work raw = run(vcpu, &entry);

		restore_system_calls(&vcpu->world.vmcb);
		if (raw.instructions > entry.budget)
			fail("the guest ran %llu instructions where %llu were allowed, so counts can no longer be "
			     "trusted",
			     raw.instructions, entry.budget);
		account_run(vcpu, &raw, entry.ring);
		shortcut_note(start, raw.instructions);
		if (vcpu->world.irets)
			vcpu->nmi_blocked = false;
		if (raw.instructions)
			vcpu->passing = PASS_NOTHING;
		vcpu_set_ring(vcpu, vcpu->world.vmcb.cpl);
		handle_exit(vcpu);
		if (entry.facilities)
			facilities_resume(vcpu);
	}
}
