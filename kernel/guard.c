#include "kernel/guard.h"

#include "kernel/jump.h"
#include "kernel/machine.h"
#include "lib/format.h"

struct guard {
	struct jump jump;
	void (*function)(void *);
	void *argument;
	struct abort_reason *aborted;
	struct guard *outer;
};

struct streak guard_streaks[CPUS_MAX];
volatile bool guard_progressed;
struct refusal last_refusal;

static struct guard *innermost[CPUS_MAX];
static struct abort_reason unguarded;
static uintptr_t admitted, admitted_size;
static void (*last_resort_handler)(const struct abort_reason *);

/* The guard counts only once there is a place to jump back to. */
static void enter(void *entered)
{
	struct guard *guard = entered;

	innermost[cpu_index()] = guard;
	guard->function(guard->argument);
}

bool guard_call(void (*function)(void *), void *argument, struct abort_reason *aborted)
{
	struct guard guard = {
		.function = function, .argument = argument, .aborted = aborted, .outer = innermost[cpu_index()]};
	bool enabled = interrupts_enable(false);

	interrupts_enable(enabled);
	if (!guard.outer)
		guard_deny_storm();
	bool finished = jump_call(&guard.jump, enter, &guard);

	innermost[cpu_index()] = guard.outer;
	if (!finished)
		interrupts_enable(enabled);
	return finished;
}

void guard_set_last_resort(void (*last_resort)(const struct abort_reason *))
{
	last_resort_handler = last_resort;
}

bool guard_trip(enum abort_kind kind, fault_code fault, uintptr_t address)
{
	struct guard **guard = &innermost[cpu_index()];

	/* Where interrupts are slow, the alarm comes before a storm has reached its full length. */
	if (kind == ABORT_HANG && guard_streaks[cpu_index()].fruitless > STORM_LENGTH / 20)
		kind = ABORT_STORM;
	if (kind != ABORT_FAULT) {
		pmi_detach();
		timer_stop();
		/* An NMI may be latched already. It must not trip the guard again, at the place of the escape. */
		guard_deny_storm();
		if (!*guard)
			return false;
		while ((*guard)->outer)
			*guard = (*guard)->outer;
	}
	*(*guard ? (*guard)->aborted : &unguarded) = (struct abort_reason){kind, fault, address, last_refusal};
	return true;
}

void abort_append_refusal(const struct abort_reason *aborted, char *text, size_t size)
{
	const struct refusal *refusal = &aborted->refusal;

	if (refusal->instruction)
		format_append(text, size, refusal->writes ? ", in %s(%#x, %#llx)" : ", in %s(%#x)",
			      refusal->instruction, refusal->number, refusal->value);
}

const char *abort_fault_text(const struct abort_reason *aborted)
{
	static char text[96];

	format(text, sizeof(text), "%s at %#lx", fault_name(aborted->fault), (unsigned long)aborted->address);
	abort_append_refusal(aborted, text, sizeof(text));
	return text;
}

static bool is_in_image(uintptr_t address)
{
	extern const char image_start[], image_end[];

	return address >= (uintptr_t)image_start && address < (uintptr_t)image_end;
}

void guard_admit(const void *start, size_t size)
{
	admitted = (uintptr_t)start;
	admitted_size = size;
}

void guard_check_address(uintptr_t address)
{
	if (!is_in_image(address) && address - admitted >= admitted_size)
		machine_spoil("code ran astray, to %#lx", (unsigned long)address);
}

uintptr_t guard_call_site(uintptr_t return_address, uintptr_t otherwise)
{
	return is_in_image(return_address - 1) ? return_address - 1 : otherwise;
}

void guard_escape(void)
{
	struct guard *guard = innermost[cpu_index()];
	void (*last_resort)(const struct abort_reason *) = last_resort_handler;

	if (guard)
		jump_back(&guard->jump);
	/* The handler may fault too, so it is called only once. */
	last_resort_handler = NULL;
	if (last_resort)
		last_resort(&unguarded);
	machine_end(END_HALT);
}

void guard_deny_storm(void)
{
	guard_streaks[cpu_index()].fruitless = 0;
}
