#include "host/report/writer.h"

#include "lib/text.h"

bool has(const struct writer *w, const char *key)
{
	return *evidence_text(w->check, key);
}

struct operands need(struct writer *w, const char *key)
{
	struct operands operands;

	w->lacking |= !evidence_operands(w->check, key, &operands);
	return operands;
}

const char *reading_of(const struct writer *w, u64 number)
{
	return arena_print(w->arena, "%s(0x%llx)", w->read_word, number);
}

const char *writing(const struct writer *w, u64 number, u64 value)
{
	return arena_print(w->arena, "%s(0x%llx, 0x%llx)", w->write_word, number, value);
}

void say_writes(struct writer *w, const char *key)
{
	struct operands write = need(w, key);

	for_each_case_item(item, evidence_text(w->check, key))
		if (operands_read(item, &write))
			say(w, "", "%s", writing(w, write.number, write.value));
}

void say_load(struct writer *w, u64 value)
{
	struct operands write = need(w, "write");

	say(w, "", "%s", writing(w, write.number, value & write.value));
}

void say_start(struct writer *w)
{
	say_writes(w, "select");
	say_writes(w, "start");
}

/* The counter may be set for either ring. */
void say_run(struct writer *w, u64 passes)
{
	say(w, "", "run(loop(%llu))", passes);
	say(w, "", "run(user(loop(%llu)))", passes);
}

const char *first_case(const struct writer *w, enum case_key key)
{
	return arena_copy(w->arena, w->check->cases->of[key], text_until(w->check->cases->of[key], ','));
}

void say_overflow(struct writer *w, u64 period)
{
	say_load(w, -period);
	say_start(w);
	say_run(w, 2 * period + PASSES_PER_PERIOD);
	say_writes(w, "stop");
}

const char *calling(struct writer *w, const char *workload, u64 passes)
{
	const char *call = g_strdelimit(arena_print(w->arena, "%s", workload), "-", '_');
	bool is_function = text_has_pattern(call, "^(cpuid|rdmsr|wrmsr|rdpmc|mfspr|mrs|msr)$");

	w->lacking |= !text_has_pattern(call, "^[a-z_]+$");
	return arena_print(w->arena, "%s%s(%llu)", call, is_function ? "_loop" : "", passes);
}
