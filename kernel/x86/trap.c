/* Decides what each trap means. */
#include "kernel/x86/trap.h"

#include "kernel/guard.h"
#include "kernel/x86/alarm.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/machine_check.h"
#include "kernel/x86/paging.h"
#include "kernel/x86/pit.h"
#include "kernel/x86/tables.h"

#define EFLAGS_FIXED 0x2
#define EFLAGS_IF 0x200
/* From NULL_ZONE_SIZE up to here, a read does not fault. */
#define MAPPED_END 0xc0000000

#define FAULT_NULL FAULT_OF_VECTOR(VECTOR_EXCEPTIONS)
#define FAULT_STACK_OVERRUN (FAULT_NULL + 1)

struct fixup {
	u32 faulting, resume;
};

extern const struct fixup __start_fixups[], __stop_fixups[];
extern const char after_halt[];

bool interrupts_enable(bool enable)
{
	unsigned long flags;

	__asm__ volatile("pushf; pop %0" : "=r"(flags));
	if (enable)
		__asm__ volatile("sti" ::: "memory");
	else
		__asm__ volatile("cli" ::: "memory");
	return flags & EFLAGS_IF;
}

__attribute__((noinline)) void interrupt_wait(void)
{
	__asm__ volatile("sti; hlt; after_halt:" ::: "memory");
}

const char *fault_name(fault_code fault)
{
	static const char *const names[] = {"no fault", "#DE", "#DB",	  "NMI",    "#BP", "#OF", "#BR",
					    "#UD",	"#NM", "#DF",	  "trap 9", "#TS", "#NP", "#SS",
					    "#GP",	"#PF", "trap 15", "#MF",    "#AC", "#MC", "#XM"};

	if (fault >= FAULT_NULL)
		return fault == FAULT_NULL ? "#PF (NULL pointer)" : "#PF (stack overrun)";
	return fault < ARRAY_SIZE(names) ? names[fault] : "exception";
}

bool fault_is_refused_access(fault_code fault, uintptr_t address)
{
	const u8 *code = (const u8 *)address;

	/* WRMSR, RDMSR and RDPMC are 0F 30, 32 and 33. The address of a #GP need not be mapped. */
	return fault == FAULT_OF_VECTOR(VECTOR_GENERAL_PROTECTION) && address < MAPPED_END && code[0] == 0x0f &&
	       (code[1] == 0x30 || code[1] == 0x32 || code[1] == 0x33);
}

/* A call through NULL leaves its return address on the stack. A script's code may have lost that stack. */
static uintptr_t place_of(const struct trap_frame *frame, fault_code fault)
{
	uintptr_t stack = interrupted_stack(frame);

	if (fault != FAULT_NULL || frame->ip >= NULL_ZONE_SIZE || stack < NULL_ZONE_SIZE ||
	    stack > MAPPED_END - WORD_SIZE)
		return frame->ip;
	return guard_call_site(*(const uintptr_t *)stack, frame->ip);
}

/* We leave by IRET, which also unblocks NMIs. */
static __attribute__((noinline)) void abandon(struct trap_frame *frame, enum abort_kind kind, fault_code fault)
{
	if (!guard_trip(kind, fault, place_of(frame, fault)))
		return;
	if (fault != FAULT_NULL)
		guard_check_address(frame->ip);
	frame->ip = (uintptr_t)guard_escape;
	frame->cs = KERNEL_CODE;
	frame->flags = EFLAGS_FIXED;
	return_on_stack(frame, (uintptr_t)cpu_area_here()->ring0_stack + TRAP_STACK_SIZE);
}

static fault_code fault_of(unsigned long vector)
{
	uintptr_t address;

	__asm__ volatile("mov %%cr2, %0" : "=r"(address));
	if (vector == VECTOR_PAGE_FAULT && address < NULL_ZONE_SIZE)
		return FAULT_NULL;
	if ((vector == VECTOR_PAGE_FAULT || vector == VECTOR_DOUBLE_FAULT) && paging_is_stack_guard(address))
		return FAULT_STACK_OVERRUN;
	return FAULT_OF_VECTOR(vector);
}

static void note_refusal(const struct trap_frame *frame)
{
	static const char *const instructions[] = {"wrmsr", NULL, "rdmsr", "rdpmc"};
	unsigned which = ((const u8 *)frame->ip)[1] & 3;
	u64 value = (u64)frame->dx << 32 | (u32)frame->ax;

	last_refusal = (struct refusal){instructions[which], which ? 0 : value, (u32)frame->cx, !which};
}

static void handle_exception(struct trap_frame *frame)
{
	last_refusal.instruction = NULL;
	if (fault_is_refused_access(FAULT_OF_VECTOR(frame->vector), frame->ip))
		note_refusal(frame);
	if (frame->vector == VECTOR_MACHINE_CHECK) {
		machine_check_record();
		/* A CPU that was only waiting leaves the report to the one that runs the experiment. */
		if (frame->ip != (uintptr_t)after_halt)
			abandon(frame, ABORT_FAULT, FAULT_OF_VECTOR(VECTOR_MACHINE_CHECK));
		return;
	}
	for (const struct fixup *fixup = __start_fixups; fixup < __stop_fixups; fixup++) {
		if (fixup->faulting == frame->ip) {
			frame->ip = fixup->resume;
			frame->si = FAULT_OF_VECTOR(frame->vector);
			return;
		}
	}
	abandon(frame, ABORT_FAULT, fault_of(frame->vector));
}

static __attribute__((noinline, cold)) void end_doubtful_pmi(struct trap_frame *frame, const struct interrupted *at,
							     bool had_cause)
{
	if (alarm_is_due(at, had_cause))
		abandon(frame, ABORT_HANG, NO_FAULT);
	else if (guard_sees_storm(had_cause, at))
		abandon(frame, ABORT_STORM, NO_FAULT);
	else if (!had_cause)
		interrupts_add_stray();
}

static inline __attribute__((always_inline)) void handle_pmi(struct trap_frame *frame, const struct interrupted *at)
{
	pmi_handler *handler = pmi_handlers[at->cpu];
	bool had_cause = !seldom(!handler) && handler(at);

	if (seldom(!had_cause || alarm_may_be_due()))
		end_doubtful_pmi(frame, at, had_cause);
	else if (guard_sees_storm(true, at))
		abandon(frame, ABORT_STORM, NO_FAULT);
}

static void handle_vector(struct trap_frame *frame)
{
	const struct interrupted at = {frame->ip, frame->di, (frame->cs & 3) != 0, true, task_index()};

	/* The EOI comes first, since a handler may switch tasks or be abandoned. */
	if (frame->vector != VECTOR_SPURIOUS)
		apic_end_of_interrupt();
	if (frame->vector == VECTOR_PMI)
		handle_pmi(frame, &at);
	else if (alarm_may_be_due() && alarm_is_due(&at, true))
		abandon(frame, ABORT_HANG, NO_FAULT);
	else if (frame->vector == VECTOR_TIMER || frame->vector == VECTOR_PIT)
		timer_interrupt(&at);
	else if (frame->vector != VECTOR_WAKE)
		interrupts_add_stray();
}

void trap_nmi(struct trap_frame *frame)
{
	handle_pmi(frame, &(struct interrupted){frame->ip, frame->di, (frame->cs & 3) != 0, false, task_index()});
}

void trap_dispatch(struct trap_frame *frame)
{
	if (frame->vector < VECTOR_EXCEPTIONS)
		handle_exception(frame);
	else
		handle_vector(frame);
}
