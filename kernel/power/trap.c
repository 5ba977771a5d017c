/* Interrupts and faults. */
#include "kernel/power/trap.h"

#include "kernel/guard.h"
#include "kernel/power/firmware.h"

#define SRR1_PROGILL 0x80000
#define SRR1_PROGPRIV 0x40000
#define SRR1_CAUSES 0x783f0000

#define FAULT_NULL_CALL (FAULT_PRIVILEGED + 1U)

_Static_assert(offsetof(struct trap_frame, cr) == FRAME_CR && offsetof(struct trap_frame, msr) == FRAME_MSR &&
		       offsetof(struct trap_frame, at.user) == FRAME_USER && sizeof(struct trap_frame) <= FRAME_SIZE,
	       "vectors.S knows this layout");

static volatile bool woken;

const char *fault_name(fault_code fault)
{
	static const struct {
		fault_code fault;
		const char *name;
	} names[] = {
		{NO_FAULT, "no fault"},
		{0x100, "system reset"},
		{0x200, "machine check"},
		{0x300, "data storage interrupt"},
		{VECTOR_DATA_SEGMENT, "data segment interrupt"},
		{0x400, "instruction storage interrupt"},
		{VECTOR_CODE_SEGMENT, "instruction segment interrupt"},
		{0x600, "alignment interrupt"},
		{VECTOR_PROGRAM, "trap"},
		{FAULT_ILLEGAL, "illegal instruction"},
		{FAULT_PRIVILEGED, "privileged instruction"},
		{FAULT_NULL_CALL, "call through a NULL pointer"},
		{0xf20, "vector unavailable"},
		{0xf40, "VSX unavailable"},
		{VECTOR_FACILITY, "facility unavailable"},
		{0xf80, "hypervisor facility unavailable"},
	};

	for (unsigned i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].fault == fault)
			return names[i].name;
	return "unknown interrupt";
}

bool interrupts_enable(bool enable)
{
	u64 before = msr_read();

	__asm__ volatile("mtmsrd %0, 1" : : "r"((before & MSR_RI) | (enable ? MSR_EE : 0)) : "memory");
	return before & MSR_EE;
}

void interrupt_wait(void)
{
	bool enabled = interrupts_enable(false);

	for (woken = false; !woken; interrupts_enable(false)) {
		platform->idle();
		interrupts_enable(true);
	}
	interrupts_enable(enabled);
}

static __attribute__((noinline)) void abandon(struct trap_frame *frame, enum abort_kind kind, fault_code fault)
{
	/* Address 0 holds an illegal instruction, and the link register says who called it. */
	uintptr_t caller = kind == ABORT_FAULT && !frame->at.address ? guard_call_site(frame->lr, 0) & ~3UL : 0;

	if (!guard_trip(kind, caller ? FAULT_NULL_CALL : fault, caller ? caller : frame->at.address))
		return;
	if (frame->at.address)
		guard_check_address(frame->at.address);
	frame->at.address = frame->gpr[12] = (uintptr_t)guard_escape;
	frame->gpr[1] = (uintptr_t)__builtin_frame_address(0);
	frame->gpr[2] = *low_memory(LOW_TOC);
	/* A machine check clears MSR[ME]. */
	frame->msr = msr_read() | MSR_RI | MSR_ME;
}

static void handle_fault(struct trap_frame *frame, unsigned vector)
{
	fault_code fault = vector;

	/*
	 * A hypervisor turns an emulation assist into an illegal-instruction interrupt, so the two must compare equal.
	 */
	if (vector == VECTOR_EMULATION || (vector == VECTOR_PROGRAM && (frame->msr & SRR1_PROGILL)))
		fault = FAULT_ILLEGAL;
	else if (vector == VECTOR_PROGRAM && (frame->msr & SRR1_PROGPRIV))
		fault = FAULT_PRIVILEGED;
	frame->msr &= ~(u64)SRR1_CAUSES;
	if (register_catch(fault, frame->at.address, frame->gpr[3]))
		frame->at.address += 4;
	else
		abandon(frame, ABORT_FAULT, fault);
}

static bool is_outside_interrupt(unsigned vector)
{
	return vector == 0x500 || vector == 0x980 || vector == 0xa00 || vector == 0xe60 || vector == 0xe80 ||
	       vector == 0xea0;
}

static __attribute__((noinline)) void end_stray(struct trap_frame *frame)
{
	interrupts_add_stray();
	if (guard_sees_storm(false, &frame->at))
		abandon(frame, ABORT_STORM, NO_FAULT);
}

void trap_end_pmi(bool had_cause)
{
	const struct interrupted at = {.address = PMI_FRAME->at.address, .passes = PMI_FRAME->at.passes};

	woken = true;
	if (seldom(!had_cause))
		end_stray(PMI_FRAME);
	else if (guard_sees_storm(true, &at))
		abandon(PMI_FRAME, ABORT_STORM, NO_FAULT);
}

void trap_handle(struct trap_frame *frame, unsigned vector)
{
	frame->at = (struct interrupted){frame->at.address, frame->at.passes, frame->msr & MSR_PR, true, 0};
	woken = true;
	if (is_outside_interrupt(vector)) {
		end_stray(frame);
	} else if (vector == VECTOR_DECREMENTER) {
		if (decrementer_interrupt(&frame->at))
			abandon(frame, ABORT_HANG, NO_FAULT);
	} else if (vector == VECTOR_FLOATING_POINT) {
		/* The compiler saves those registers round a setjmp, even in soft-float code. */
		frame->msr |= MSR_FP;
	} else if ((vector != VECTOR_DATA_SEGMENT && vector != VECTOR_CODE_SEGMENT) || !frame->at.user ||
		   !user_mode_load_segments()) {
		handle_fault(frame, vector);
	}
}
