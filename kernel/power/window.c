#include "kernel/window.h"

#include "kernel/power/cpu.h"
#include "lib/memory.h"

#define VALUE_GPR 5

void window_stub(unsigned long passes, const void *code, u64 start, u64 stop);
void window_user_stub(unsigned long passes, const void *code, u64 start, u64 stop, u64 msr);

extern u32 window_start[], window_stop[], window_user_start[], window_user_stop[];

/* These are the return and one load. */
const unsigned window_lead_out = 2;

/* The stubs always write something. Nothing else uses this register. */
static const struct register_write no_write = {SPR_SPRG3, 0};

static struct site {
	u32 *instruction;
	u32 number;
} sites[2][2] = {
	{{window_start, SPR_SPRG3}, {window_stop, SPR_SPRG3}},
	{{window_user_start, SPR_SPRG3}, {window_user_stop, SPR_SPRG3}},
};

static void aim(struct site *site, u32 number)
{
	if (site->number == number)
		return;
	site->number = number;
	*site->instruction = encode_mtspr(number, VALUE_GPR);
	code_sync(site->instruction, sizeof(*site->instruction));
}

void window_run(const struct window *window)
{
	const struct register_list *start = &window->start, *stop = &window->stop;
	const struct register_write *last = start->count ? &start->writes[start->count - 1] : &no_write;
	const struct register_write *first = stop->count ? &stop->writes[0] : &no_write;
	/* Where problem state cannot be entered, no counter filters by privilege, so the code may run as it is. */
	bool user = window->user && !user_mode_obstacle();

	aim(&sites[user][0], last->number);
	aim(&sites[user][1], first->number);
	for (unsigned i = 0; i + 1 < start->count; i++)
		register_write(start->writes[i].number, start->writes[i].value);
	if (user)
		window_user_stub(window->passes, window->code, last->value, first->value,
				 msr_read() | MSR_PR | MSR_EE | MSR_IR | MSR_DR);
	else
		window_stub(window->passes, window->code, last->value, first->value);
	for (unsigned i = 1; i < stop->count; i++)
		register_write(stop->writes[i].number, stop->writes[i].value);
}

void code_finish(u8 *code, size_t size)
{
	const u32 instruction = INSTRUCTION_BLR;

	memcpy(code + size, &instruction, sizeof(instruction));
	code_sync(code, size + sizeof(instruction));
}

void code_fence(void)
{
	__asm__ volatile("isync" ::: "memory");
}
