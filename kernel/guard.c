#include "kernel/guard.h"

#include "kernel/cpu.h"
#include "kernel/jump.h"
#include "kernel/machine.h"
#include "lib/format.h"

/* Late NMIs come only a few at a time, and a sampler stops too short a period long before this many interrupts. */
#define STORM_LENGTH 2000

struct guard {
	struct jump jump;
	void (*function)(void *);
	void *argument;
	struct guard *outer;
};

static struct guarded_cpu {
	struct guard *innermost;
	struct abort_reason aborted;
	uintptr_t last_address;
	unsigned long last_passes;
	unsigned fruitless;
} cpus[CPUS_MAX];

volatile bool guard_progressed;
struct refusal last_refusal;

static uintptr_t admitted, admitted_size;
static void (*last_resort_handler)(const struct abort_reason *);

/* The guard counts only once there is a place to jump back to. */
static void enter(void *entered)
{
	struct guard *guard = entered;

	cpus[cpu_index()].innermost = guard;
	guard->function(guard->argument);
}

bool guard_call(void (*function)(void *), void *argument, struct abort_reason *aborted)
{
	struct guarded_cpu *cpu = &cpus[cpu_index()];
	struct guard guard = {.function = function, .argument = argument, .outer = cpu->innermost};
	bool enabled = interrupts_enable(false);

	interrupts_enable(enabled);
	if (!guard.outer)
		cpu->fruitless = 0;
	bool finished = jump_call(&guard.jump, enter, &guard);

	cpu->innermost = guard.outer;
	if (!finished) {
		*aborted = cpu->aborted;
		interrupts_enable(enabled);
	}
	return finished;
}

void guard_set_last_resort(void (*last_resort)(const struct abort_reason *))
{
	last_resort_handler = last_resort;
}

bool guard_trip(enum abort_kind kind, fault_code fault, uintptr_t address)
{
	struct guarded_cpu *cpu = &cpus[cpu_index()];

	/* Where interrupts are slow, the alarm comes before a storm has reached its full length. */
	if (kind == ABORT_HANG && cpu->fruitless > STORM_LENGTH / 20)
		kind = ABORT_STORM;
	if (kind != ABORT_FAULT) {
		pmi_detach();
		timer_stop();
		if (!cpu->innermost)
			return false;
		while (cpu->innermost->outer)
			cpu->innermost = cpu->innermost->outer;
	}
	cpu->aborted = (struct abort_reason){kind, fault, address, last_refusal};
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
	struct guarded_cpu *cpu = &cpus[cpu_index()];
	void (*last_resort)(const struct abort_reason *) = last_resort_handler;

	if (cpu->innermost)
		jump_back(&cpu->innermost->jump);
	/* The handler may fault too, so it is called only once. */
	last_resort_handler = NULL;
	if (last_resort)
		last_resort(&cpu->aborted);
	machine_end(END_HALT);
}

/* This has no branch, so that it adds the same number of events to every interrupt. */
bool guard_sees_storm(bool had_cause, const struct interrupted *at)
{
	struct guarded_cpu *cpu = &cpus[at->cpu];
	unsigned in_vain = !had_cause | !((at->address ^ cpu->last_address) | (at->passes ^ cpu->last_passes));

	/* Without CMOV, a compiler that knew this for 0 or 1 would branch on it. */
	__asm__("" : "+r"(in_vain));
	cpu->last_address = at->address;
	cpu->last_passes = at->passes;
	cpu->fruitless = (cpu->fruitless + 1) * in_vain;
	return cpu->fruitless >= STORM_LENGTH;
}

void guard_deny_storm(void)
{
	cpus[cpu_index()].fruitless = 0;
}
