#include "host/report/evidence.h"

#include <string.h>

#include "host/report/report.h"
#include "lib/registers.h"
#include "lib/text.h"

#define ITEMS_NAMED 8
#define NETBURST_FIRST_ESCR 0x3a0
#define NETBURST_LAST_ESCR 0x3e1

const char *evidence_text(const struct check *check, const char *key)
{
	for (const struct pair *pair = check ? check->evidence : NULL; pair && pair->key; pair++)
		if (!strcmp(pair->key, key))
			return pair->value;
	return "";
}

bool operands_read(const char *item, struct operands *operands)
{
	size_t length = text_until(item, ','), colon = MIN(text_until(item, ':'), length);

	*operands = (struct operands){0};
	return text_to_number(item, colon, &operands->number) &&
	       (colon == length || text_to_number(item + colon + 1, length - colon - 1, &operands->value));
}

bool evidence_operands(const struct check *check, const char *key, struct operands *operands)
{
	return operands_read(evidence_text(check, key), operands);
}

const char *evidence_refusal(const struct check *check, struct operands *operands)
{
	static const char *const instructions[] = {"wrmsr", "rdmsr", "rdpmc", "mtspr", "mfspr", "msr", "mrs"};

	for (size_t i = 0; i < ARRAY_SIZE(instructions); i++)
		if (evidence_operands(check, instructions[i], operands))
			return instructions[i];
	return NULL;
}

struct texts case_items(struct arena *arena, const char *list)
{
	struct texts items = {0};

	for_each_case_item(item, list)
		*list_add(arena, &items) = arena_copy(arena, item, text_until(item, ','));
	return items;
}

const char *evidence_held(struct arena *arena, const struct check *check, enum case_key key)
{
	return evidence_text(check, arena_print(arena, "held-%s", case_key_names[key]));
}

struct texts evidence_spared(struct arena *arena, const struct check *check, enum case_key key)
{
	const char *missed = check->cases->of[key];
	struct texts items = {0};

	/* A list that was cut rules nothing out. */
	if (case_list_has(missed, CASE_LIST_MORE, strlen(CASE_LIST_MORE)))
		return items;
	for_each_case_item(item, evidence_held(arena, check, key))
		if (!case_list_has(missed, item, text_until(item, ',')))
			*list_add(arena, &items) = arena_copy(arena, item, text_until(item, ','));
	return items;
}

const char *cases_in_words(struct arena *arena, enum case_key key, struct texts items)
{
	static const char *const leads[CASE_KEYS] = {
		[CASE_COUNTERS] = "on",	 [CASE_EVENTS] = "counting", [CASE_ACCESSES] = "by",
		[CASE_REGISTERS] = "in", [CASE_WORKLOADS] = "with",  [CASE_VALUES] = "with",
	};
	struct texts shown = {0};

	/* A workload is often a phrase. */
	for_each_item(item, items)
		*list_add(arena, &shown) = key == CASE_WORKLOADS && strcmp(*item, CASE_LIST_MORE) != 0
						   ? arena_print(arena, "'%s'", *item)
						   : *item;
	const char *words = texts_in_words(arena, shown, ITEMS_NAMED);

	return !items.count ? "" : text_after(words, "by ") ? words : arena_print(arena, "%s %s", leads[key], words);
}

/* "IA32_PERFEVTSEL0 (0x186)" */
static const char *register_in_words(struct arena *arena, const struct run *run, u64 number)
{
	const char *arch = run_machine(run, "arch"), *pmu = run_machine(run, "pmu");
	const char *digits = arena_print(arena, text_after(arch, "ppc") ? "SPR %llu" : "%#llx", number);
	char name[REGISTER_NAME_SIZE];

	if (register_by_number(arch, pmu, number, name))
		return arena_print(arena, "%s (%s)", name, digits);
	if (text_equal(pmu, "netburst") && number >= NETBURST_FIRST_ESCR && number <= NETBURST_LAST_ESCR)
		return arena_print(arena, "ESCR (%s)", digits);
	return arena_print(arena, "register %s", digits);
}

static const char *writes_in_words(struct arena *arena, const struct run *run, const char *lead, const char *list)
{
	const char *text = lead;
	struct operands write;

	for_each_case_item(item, list)
		if (operands_read(item, &write))
			text = arena_print(arena, "%s%s %s = 0x%llx", text, item == list ? "" : ",",
					   register_in_words(arena, run, write.number), write.value);
	return text;
}

static const char *access_in_words(struct arena *arena, const struct run *run, const char *instruction,
				   struct operands of)
{
	if (!strcmp(instruction, "rdpmc"))
		return arena_print(arena, "RDPMC of index 0x%llx", of.number);
	if (!strcmp(instruction, "wrmsr") || !strcmp(instruction, "mtspr") || !strcmp(instruction, "msr"))
		return arena_print(arena, "a write of 0x%llx to %s", of.value,
				   register_in_words(arena, run, of.number));
	return arena_print(arena, "a read of %s", register_in_words(arena, run, of.number));
}

#define say(pattern, ...) g_string_append_printf(text, pattern " ", __VA_ARGS__)

const char *evidence_in_words(struct arena *arena, const struct run *run, const struct experiment *experiment,
			      const struct check *check)
{
	const char *accesses = check->cases->of[CASE_ACCESSES];
	const bool by_alias =
		(strstr(accesses, "-alias") || strstr(accesses, "selected")) && *evidence_text(check, "alias");
	/* Elsewhere a case's value may be a mode or a period. */
	bool writes_value = by_alias || !strcmp(experiment->name, "register.read-back") ||
			    !strcmp(experiment->name, "register.reserved");
	const char *counter = evidence_text(check, "counter"),
		   *value = writes_value ? evidence_text(check, "value") : "";
	struct operands of, write;
	const char *refused = evidence_refusal(check, &of);
	bool about_status = strstr(experiment->name, "status") || strstr(check->name, "status");

	/* The search logs the very statements. */
	if (experiment->reproducers.count)
		return "";
	GString *text = g_string_new(NULL);

	if (refused)
		say("The fault was on %s.", access_in_words(arena, run, refused, of));
	else if (evidence_operands(check, "register", &of))
		say("%s%s%s.", register_in_words(arena, run, of.number), *value ? ", written with " : "", value);
	if (by_alias && evidence_operands(check, "alias", &of))
		say("Its second address is %s.", register_in_words(arena, run, of.number));
	if (*evidence_text(check, "select"))
		say("%s.", writes_in_words(arena, run, arena_print(arena, "%s was last set up with", counter),
					   evidence_text(check, "select")));
	if (*evidence_text(check, "start"))
		say("%s.", writes_in_words(arena, run, "It starts with", evidence_text(check, "start")));
	if (evidence_operands(check, "gate", &of))
		say("Its gate is the bits 0x%llx of %s.", of.value, register_in_words(arena, run, of.number));
	bool direct = evidence_operands(check, "direct", &of), x86 = strstr(run_machine(run, "arch"), "86");

	if (!refused && (direct || evidence_operands(check, "read", &of))) {
		const char *subject = text->len ? "It" : counter;
		const char *reading = direct && x86
					      ? arena_print(arena, "by %s", access_in_words(arena, run, "rdpmc", of))
					      : arena_print(arena, "at %s", register_in_words(arena, run, of.number));

		if (!evidence_operands(check, "write", &write))
			say("%s is read %s.", subject, reading);
		else if (write.number == of.number)
			say("%s is read and written %s.", subject, reading);
		else
			say("%s is read %s and written at %s.", subject, reading,
			    register_in_words(arena, run, write.number));
	}
	if (about_status && evidence_operands(check, "status", &of))
		say("Its status is bit %d of %s.", __builtin_ctzll(of.value | BIT(63)),
		    register_in_words(arena, run, of.number));
	return g_strchomp(arena_keep(arena, g_string_free(text, false)));
}

const char *evidence_wrong_bits(struct arena *arena, const struct check *check)
{
	const char *text = "";
	struct operands bits;

	evidence_operands(check, "wrong-bits", &bits);
	for (int high = 63, low; high >= 0; high = low - 1) {
		for (low = high; low > 0 && (bits.number >> (low - 1) & 1) == (bits.number >> high & 1);)
			low--;
		if (bits.number >> high & 1)
			text = arena_print(arena, low < high ? "%s%s%d:%d" : "%s%s%d", text, *text ? ", " : "", high,
					   low);
	}
	return text;
}
