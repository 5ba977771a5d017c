#include "kernel/machine.h"

#include "lib/environment.h"
#include "lib/format.h"
#include "lib/text.h"

struct machine machine;

static char texts[16384];
static size_t texts_used;
static struct remark remarks[256];
static unsigned made, taken;
static bool named_as_guest;

static void add_remark(enum remark_kind kind, const char *key, const char *pattern, va_list arguments)
{
	char *text = texts + texts_used;

	/* When the queue is full, its last entry says so. That is a refusal if any is lost, so that the run stops. */
	if (made == ARRAY_SIZE(remarks) || texts_used == sizeof(texts)) {
		if (remarks[made - 1].kind != REMARK_REFUSAL)
			remarks[made - 1] = (struct remark){MAX(kind, REMARK_NOTE), NULL, "too many messages to keep"};
		return;
	}
	texts_used += format_list(text, sizeof(texts) - texts_used, pattern, arguments) + 1;
	remarks[made++] = (struct remark){kind, key, text};
	if (key && identity_shows_guest(key, text))
		named_as_guest = true;
}

void machine_settle_environment(void)
{
	if (named_as_guest && text_equal(machine.environment, "hardware"))
		machine.environment = "virtual";
}

void machine_describe(const char *key, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	add_remark(REMARK_IDENTITY, key, pattern, arguments);
	va_end(arguments);
}

void machine_set_date(const u32 date[6])
{
	for (unsigned i = 0; i < 6; i++)
		machine.clock = machine.clock * 61 + date[i];
	if (date[0] - 1970 < 200 && date[1] - 1 < 12 && date[2] - 1 < 31 && date[3] < 24 && date[4] < 60 &&
	    date[5] < 60)
		machine_describe("date", "%u-%02u-%02uT%02u:%02u:%02u", date[0], date[1], date[2], date[3], date[4],
				 date[5]);
}

void machine_note(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	add_remark(REMARK_NOTE, NULL, pattern, arguments);
	va_end(arguments);
}

void machine_refuse(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	add_remark(REMARK_REFUSAL, NULL, pattern, arguments);
	va_end(arguments);
}

bool machine_take_remark(struct remark *remark)
{
	if (taken == made)
		return false;
	*remark = remarks[taken++];
	if (taken == made)
		texts_used = taken = made = 0;
	return true;
}

static char spoiled[64];

void machine_spoil(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	if (!spoiled[0])
		format_list(spoiled, sizeof(spoiled), pattern, arguments);
	va_end(arguments);
}

const char *machine_spoiled(void)
{
	return spoiled[0] ? spoiled : NULL;
}
