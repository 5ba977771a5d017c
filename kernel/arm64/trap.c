/* Interrupts and faults. PSTATE.I is set only in handlers, so that what is urgent enough acts as an NMI. */
#include "kernel/arm64/trap.h"

#include "kernel/arm64/firmware.h"
#include "kernel/arm64/gic.h"
#include "kernel/guard.h"

#define CLASS_CODE_ABORT 0x20
#define CLASS_DATA_ABORT 0x24
#define FAULT_NULL FAULT_OF_CLASS(0x40)
#define FAULT_STACK_OVERRUN FAULT_OF_CLASS(0x41)
#define FAULT_NULL_CALL FAULT_OF_CLASS(0x42)
/* A GICv2 adds the sender of an SGI above these. */
#define ID_BITS 0x3ff

_Static_assert(offsetof(struct trap_frame, lr) == FRAME_LR && sizeof(struct trap_frame) == FRAME_SIZE &&
		       offsetof(struct cpu_block, stacks) == BLOCK_STACKS,
	       "vectors.S knows this layout");

const char *fault_name(fault_code fault)
{
	static const struct {
		fault_code fault;
		const char *name;
	} names[] = {
		{NO_FAULT, "no fault"},
		{FAULT_UNDEFINED, "undefined instruction"},
		{FAULT_TRAPPED_ACCESS, "trapped access"},
		{FAULT_OF_CLASS(CLASS_CODE_ABORT), "instruction abort"},
		{FAULT_OF_CLASS(0x22), "misaligned PC"},
		{FAULT_OF_CLASS(CLASS_DATA_ABORT), "data abort"},
		{FAULT_OF_CLASS(0x3c), "breakpoint"},
		{FAULT_NULL, "data abort (NULL pointer)"},
		{FAULT_NULL_CALL, "instruction abort (NULL pointer)"},
		{FAULT_STACK_OVERRUN, "data abort (stack overrun)"},
	};

	for (unsigned i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].fault == fault)
			return names[i].name;
	return "exception";
}

bool interrupts_enable(bool enable)
{
	if (!cpu_here()->gic_private)
		return false;
	bool enabled = !(mrs(daif) & PSTATE_I) && gic_mask() > MASK_CLOSED;

	if (enable && !enabled) {
		gic_set_mask(MASK_OPEN);
		__asm__ volatile("msr daifclr, #2; isb" ::: "memory");
	} else if (enabled && !enable) {
		gic_set_mask(MASK_CLOSED);
	}
	return enabled;
}

/* wfi wakes for what the mask lets through, whatever PSTATE.I says, so nothing is taken just before it. */
void interrupt_wait(void)
{
	if (!cpu_here()->gic_private)
		return;
	__asm__ volatile("msr daifset, #2" ::: "memory");
	gic_set_mask(MASK_OPEN);
	__asm__ volatile("wfi; msr daifclr, #2; isb" ::: "memory");
}

static inline void end_pmi(struct cpu_block *here)
{
	if (here->pmi_active)
		gic_end(here->pmi_id);
	here->pmi_active = false;
}

static __attribute__((noinline)) void abandon(struct trap_frame *frame, enum abort_kind kind, fault_code fault)
{
	/* After a call through NULL, the link register says who made it. */
	bool called = fault == FAULT_NULL_CALL;

	if (!guard_trip(kind, fault, called ? guard_call_site(frame->lr, 0) & ~3UL : frame->address))
		return;
	if (!called)
		guard_check_address(frame->address);
	end_pmi(cpu_here());
	if (!(frame->pstate & PSTATE_I))
		gic_set_mask(MASK_CLOSED);
	frame->address = (uintptr_t)guard_escape;
	frame->pstate = (frame->pstate & PSTATE_I) | PSTATE_DAF | PSTATE_EL1H;
}

static fault_code latest_fault(void)
{
	unsigned class = (unsigned)bit_field(mrs(esr_el1), 31, 26);
	/* An abort's class is one more if it came from EL1. */
	unsigned abort = class & ~1U;
	u64 address = mrs(far_el1);

	if (abort != CLASS_CODE_ABORT && abort != CLASS_DATA_ABORT)
		return FAULT_OF_CLASS(class);
	if (address < NULL_ZONE_SIZE)
		return abort == CLASS_CODE_ABORT ? FAULT_NULL_CALL : FAULT_NULL;
	return address - STACK_SLOTS < (u64)CPUS_MAX * STACK_SLOT_SIZE ? FAULT_STACK_OVERRUN : FAULT_OF_CLASS(abort);
}

void trap_fault(struct trap_frame *frame)
{
	fault_code fault = latest_fault();

	if (!register_catch(frame, fault))
		abandon(frame, ABORT_FAULT, fault);
}

static __attribute__((noinline)) void end_stray(struct trap_frame *frame, const struct interrupted *at)
{
	interrupts_add_stray();
	if (guard_sees_storm(false, at))
		abandon(frame, ABORT_STORM, NO_FAULT);
}

/* These end before their handlers run, since one may switch tasks. */
static __attribute__((noinline)) void handle_other(struct trap_frame *frame, u32 acknowledged)
{
	const struct interrupted at = {frame->address, frame->x[0], !(frame->pstate & PSTATE_MODE), true,
				       cpu_here()->index};
	unsigned id = acknowledged & ID_BITS;

	/* It was withdrawn or masked on its way. */
	if (id >= GIC_FIRST_SPECIAL)
		return;
	bool tick = id == firmware.timer_id && timer_rang(), hung = id == firmware.alarm_id && alarm_rang();

	gic_end(acknowledged);
	if (tick) {
		cpu_here()->timer_handler(&at);
	} else if (hung) {
		abandon(frame, ABORT_HANG, NO_FAULT);
	} else if (id != GIC_WAKE_ID && id != firmware.timer_id && id != firmware.alarm_id) {
		end_stray(frame, &at);
	}
}

/* The PMU's line is a level, so its interrupt ends only after the handler has cleared the cause. */
void trap_interrupt(struct trap_frame *frame, u32 acknowledged)
{
	struct cpu_block *here = cpu_here();

	if (seldom(acknowledged != here->pmi_id)) {
		handle_other(frame, acknowledged);
		return;
	}
	const struct interrupted at = {frame->address, frame->x[0], !(frame->pstate & PSTATE_MODE), here->pmi_maskable,
				       here->index};
	pmi_handler *handler = here->pmi_handler;

	here->pmi_active = true;
	bool had_cause = !seldom(!handler) && handler(&at);

	end_pmi(here);
	if (seldom(!had_cause))
		end_stray(frame, &at);
	else if (guard_sees_storm(true, &at))
		abandon(frame, ABORT_STORM, NO_FAULT);
}
