#include "kernel/window.h"

#include "kernel/arm64/memory.h"
#include "kernel/arm64/trap.h"
#include "lib/memory.h"

typedef void stub(unsigned long passes, u64 start, const void *start_writer, const void *code, u64 stop,
		  const void *stop_writer);

stub window_stub, window_user_stub;

/* These are the return, one load, and the call of the write. */
const unsigned window_lead_out = 3;

/* The stubs always write something. Nothing else uses TPIDRRO_EL0. */
static const struct register_write no_write = {SYSREG(3, 3, 13, 0, 3), 0};

void window_run(const struct window *window)
{
	const struct register_list *start = &window->start, *stop = &window->stop;
	const struct register_write *last = start->count ? &start->writes[start->count - 1] : &no_write;
	const struct register_write *first = stop->count ? &stop->writes[0] : &no_write;

	for (unsigned i = 0; i + 1 < start->count; i++)
		register_write(start->writes[i].number, start->writes[i].value);
	(window->user ? window_user_stub : window_stub)(window->passes, last->value, register_writer(last->number),
							window->code, first->value, register_writer(first->number));
	for (unsigned i = 1; i < stop->count; i++)
		register_write(stop->writes[i].number, stop->writes[i].value);
}

void code_finish(u8 *code, size_t size)
{
	const u32 instruction = INSTRUCTION_RET;

	memcpy(code + size, &instruction, sizeof(instruction));
	memory_make_code(code, size + sizeof(instruction));
}

void code_fence(void)
{
	isb();
}
