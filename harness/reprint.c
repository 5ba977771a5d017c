/* Keeps the log, and prints it again for a console that was attached late or that dropped bytes. */
#include "harness/log.h"
#include "kernel/console.h"
#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "kernel/time.h"
#include "lib/memory.h"
#include "lib/text.h"

OPTION("reprint", "0..1000000", "Print the whole log so many more times before the end");
OPTION("reprint-after", "0..86400", "The seconds before each reprint (default 10)");

/* Memory is taken as the log grows, since scripts need it too. */
struct block {
	struct block *next;
	size_t used;
	char lines[60 << 10];
};

static unsigned times, pause_seconds;
static struct block *first, *last;

static bool make_room(size_t size)
{
	if (last && size <= sizeof(last->lines) - last->used)
		return true;
	struct block *block = memory_take(sizeof(*block));

	*(last ? &last->next : &first) = block;
	last = block;
	return block != NULL;
}

static void keep(const char *text)
{
	static bool started;

	if (!started) {
		times = (unsigned)option_number("reprint", 0, 0, 1000000);
		pause_seconds = (unsigned)option_number("reprint-after", 10, 0, 86400);
		started = true;
	}
	if (!times)
		return;
	size_t size = text_length(text) + 1;

	if (!make_room(size)) {
		machine_note("there is no memory to keep this log, so it will not be reprinted");
		times = 0;
		return;
	}
	memcpy(last->lines + last->used, text, size);
	last->used += size;
}

static void reprint(enum status verdict)
{
	(void)verdict;
	for (; times; times--) {
		ticks_wait(pause_seconds * ticks_per_second);
		for (const struct block *block = first; block; block = block->next)
			for (size_t at = 0; at < block->used; at += text_length(block->lines + at) + 1)
				console_line(block->lines + at);
	}
}

REGISTER(log_listeners, (&(const struct log_listener){.line = keep, .end = reprint}));
