#include "kernel/window.h"

#include "kernel/x86/cpu.h"
#include "kernel/x86/pit.h"

#define OPCODE_RETURN 0xc3

void window_stub(const unsigned long words[9]);
void plain_stub(const unsigned long words[3]);
void user_trampoline(void);
void stopwatch_stub(const void *code, unsigned long words[STOPWATCH_REGISTERS + 2]);
void untimed_stub(const void *code, const unsigned long registers[STOPWATCH_REGISTERS]);

/* These are the return and three pops. */
const unsigned window_lead_out = 4;

static void put_write(unsigned long *words, const struct register_write *write)
{
	words[0] = write->number;
	words[1] = (u32)write->value;
	words[2] = (u32)(write->value >> 32);
}

void window_run(const struct window *window)
{
	const struct register_list *start = &window->start, *stop = &window->stop;
	unsigned long words[9] = {window->user ? (uintptr_t)user_trampoline : (uintptr_t)window->code, window->passes,
				  (uintptr_t)window->code};

	if (!start->count || !stop->count) {
		register_list_apply(start);
		plain_stub(words);
		register_list_apply(stop);
		return;
	}
	put_write(words + 3, &start->writes[start->count - 1]);
	put_write(words + 6, &stop->writes[0]);
	for (unsigned i = 0; i + 1 < start->count; i++)
		register_write(start->writes[i].number, start->writes[i].value);
	window_stub(words);
	for (unsigned i = 1; i < stop->count; i++)
		register_write(stop->writes[i].number, stop->writes[i].value);
}

u64 stopwatch_run(const void *code, const unsigned long registers[STOPWATCH_REGISTERS])
{
	unsigned long words[STOPWATCH_REGISTERS + 2] = {0};

	if (pit_is_clock) {
		u64 start = pit_ticks();

		untimed_stub(code, registers);
		return pit_ticks() - start;
	}
	for (unsigned i = 0; i < STOPWATCH_REGISTERS; i++)
		words[i] = registers[i];
	stopwatch_stub(code, words);
	return (u64)words[STOPWATCH_REGISTERS + 1] << 32 | words[STOPWATCH_REGISTERS];
}

void code_finish(u8 *code, size_t size)
{
	code[size] = OPCODE_RETURN;
	/* Code that was just written needs a serialising instruction, and CPUID is one. */
	cpuid_raw(0, 0);
}
