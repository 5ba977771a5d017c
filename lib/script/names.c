/* Names in expressions: variables, the facts that describe the machine, and registers. */
#include "lib/format.h"
#include "lib/registers.h"
#include "lib/script/compiler.h"
#include "lib/script/machine.h"
#include "lib/text.h"
#include "lib/vendors.h"

/* What exception() gives is checked as a fact's value is. */
#define FACT_EXCEPTION (FIRST_EXCEPTION_TEXT - FIRST_FACT_TEXT)

static const char *const fact_names[] = {
	[FACT_ARCH] = "arch",
	[FACT_PMU] = "pmu",
	[FACT_VENDOR] = "vendor",
	[FACT_ENVIRONMENT] = "environment",
	[FACT_VERSION] = "version",
	[FACT_COUNTERS] = "counters",
	[FACT_FIXED_COUNTERS] = "fixed_counters",
	[FACT_WIDTH] = "width",
	[FACT_FAMILY] = "family",
	[FACT_MODEL] = "model",
	[FACT_CPU] = "cpu",
	[FACT_CPUS] = "cpus",
	[FACT_EXCEPTION] = "exception",
};

#define AS_NAME(name, signature) (name),

static const char *const vendors[] = {VENDORS(AS_NAME) VENDOR_OTHER, NULL};
static const char *const environments[] = {"hardware", "virtual", "simulated", NULL};

static const char *const *const fact_values[] = {
	[FACT_PMU] = script_pmu_names,
	[FACT_VENDOR] = vendors,
	[FACT_ENVIRONMENT] = environments,
	[FACT_EXCEPTION] = script_exception_names,
};

enum script_fact find_fact(const struct compiler *c, const struct token *name)
{
	enum script_fact fact = 0;

	while (fact < FACT_COUNT && !token_is(c, name, fact_names[fact]))
		fact++;
	return fact;
}

static bool is_fact(const struct compiler *c, const struct token *name)
{
	return find_fact(c, name) < FACT_COUNT;
}

static struct value load_fact(struct compiler *c, enum script_fact fact)
{
	u16 text = (u16)(FIRST_FACT_TEXT + fact);

	c->cpu_tested |= fact == FACT_VENDOR || fact == FACT_FAMILY || fact == FACT_MODEL;
	if (fact >= FACT_TEXTS) {
		emit(c, OP_FACT, fact);
		return (struct value){0};
	}
	emit(c, OP_PUSH, text);
	return (struct value){.type = TYPE_TEXT, .first_text = text, .last_text = text};
}

/* An event's name may hold what would be operators outside quotes. */
static void ask_for_quotes(struct compiler *c, const struct token *name)
{
	const char *text = spelling_of(c, name);
	size_t length = SCRIPT_MAX_LABEL;

	for (const char *stop = " \t\n,)#"; *stop; stop++)
		length = MIN(length, text_until(text, *stop));
	fail_at(c, name->offset, "text stands in quotes: write \"%.*s\"", (int)length, text);
}

/* Linux's names have other beginnings than the vendors': MSR_CORE_PERF_GLOBAL_CTRL, SPRN_MMCR0. */
static bool ends_alike(const struct suggestion *nearest, const char *name)
{
	const char *stem = text_after(name, "IA32_") ? text_after(name, "IA32_") : name;
	size_t length = text_length(stem), before = nearest->wrong_length - length;

	return nearest->wrong_length >= length && (!before || nearest->wrong[before - 1] == '_') &&
	       text_span_equal(nearest->wrong + before, length, stem);
}

static void offer_registers(struct suggestion *nearest, struct named_register *best)
{
	struct named_register each;

	for (unsigned i = 0; register_at(i, NULL, &each); i++) {
		if (nearest->distance && ends_alike(nearest, each.name))
			*nearest = (struct suggestion){nearest->wrong, each.name, nearest->wrong_length,
						       text_length(each.name), 0};
		suggestion_offer(nearest, each.name);
		if (nearest->best == each.name) {
			*best = each;
			nearest->best = best->name;
		}
	}
}

void offer_variables(const struct compiler *c, struct suggestion *nearest)
{
	for (const struct variable *variable = c->variables; variable < c->variables + c->variable_count; variable++)
		suggestion_offer_span(nearest, c->program->source + variable->name_offset, variable->name_length);
}

/* Kept out of line, so that its buffers are not on the stack at each level of an expression. */
__attribute__((noinline)) void refuse_unknown_name(struct compiler *c, const struct token *name)
{
	struct suggestion nearest = suggestion_for(spelling_of(c, name), name->length);
	struct named_register nearest_register;

	if (c->failed)
		return;
	offer_variables(c, &nearest);
	for (size_t i = 0; i < FACT_COUNT; i++)
		suggestion_offer(&nearest, fact_names[i]);
	if (name->offset != c->text_wanted_at)
		offer_registers(&nearest, &nearest_register);
	else if (!nearest.best)
		ask_for_quotes(c, name);
	if (c->failed)
		return;
	fail_unknown(c, name->offset, "name", &nearest);
	if (!nearest.best && *nearest.wrong >= 'A' && *nearest.wrong <= 'Z')
		format_append(c->mistake->message, sizeof(c->mistake->message),
			      "; 'barepmu list registers' has those of the registers");
}

struct value parse_name_or_call(struct compiler *c)
{
	struct token name = c->token;
	const struct variable *variable = find_variable(c, &name);
	u32 number;

	advance(c);
	if (token_is(c, &c->token, "("))
		return parse_call(c, &name);
	if (token_is(c, &name, "asm") && accept_token(c, ".")) {
		emit(c, OP_REGISTER, parse_general_register(c));
		return (struct value){0};
	}
	if (variable) {
		emit(c, OP_LOAD, (u32)(variable - c->variables));
		return variable->value;
	}
	if (is_fact(c, &name))
		return load_fact(c, find_fact(c, &name));
	if (register_by_name(spelling_of(c, &name), name.length, &number)) {
		emit_number(c, number);
		return (struct value){0};
	}
	if (is_callable(c, &name))
		fail_expecting(c, "'('");
	refuse_unknown_name(c, &name);
	return (struct value){0};
}

/* NULL after the last. */
static const char *fact_value(const struct compiler *c, enum script_fact fact, unsigned index)
{
	const char *const *more = c->program->setting.more_pmus;

	for (; fact == FACT_PMU && more && *more; more++)
		if (!index--)
			return *more;
	return fact == FACT_ARCH ? architectures[index].name : fact_values[fact][index];
}

/* A misspelt value would otherwise skip the experiment on every machine, and nobody would notice. */
static unsigned find_fact_value(struct compiler *c, enum script_fact fact, const struct script_text *text)
{
	struct suggestion nearest = suggestion_for(c->program->source + text->offset, text->length);

	for (unsigned i = 0; fact_value(c, fact, i); i++)
		if (text_span_equal(nearest.wrong, text->length, fact_value(c, fact, i)))
			return i;
	if (fact == FACT_PMU && c->program->setting.any_pmu)
		return 0;
	for (unsigned i = 0; fact_value(c, fact, i); i++)
		suggestion_offer(&nearest, fact_value(c, fact, i));
	fail_unknown(c, text->offset, fact_names[fact], &nearest);
	for (unsigned i = 0; !nearest.best && fact_value(c, fact, i); i++)
		format_append(c->mistake->message, sizeof(c->mistake->message), "%s %s", i ? "," : "; it is one of",
			      fact_value(c, fact, i));
	return 0;
}

/* The architectures that can have a PMU or a vendor of this name. One with no row here may be on any. */
static u8 homes_of(const char *name)
{
	static const char *const homes[][2] = {
		{"intel*", "*86*"}, {"amd", "*86*"},	 {"p[56]*", "*86*"},  {"netburst", "*86*"},
		{"cyrix", "*86*"},  {"winchip", "*86*"}, {"centaur", "*86*"}, {"zhaoxin", "*86*"},
		{"power*", "ppc*"}, {"ppc*", "ppc*"},	 {"ibm", "ppc*"},     {"arm*", "arm*"},
	};
	const char *glob = "*";
	u8 arches = 0;

	for (size_t i = 0; i < ARRAY_SIZE(homes); i++)
		if (text_matches(name, homes[i][0]))
			glob = homes[i][1];
	for (unsigned i = 0; architectures[i].name; i++)
		arches |= (u8)(text_matches(architectures[i].name, glob) << i);
	return arches;
}

struct value compare_with_fact(struct compiler *c, struct value fact, struct value text)
{
	if (fact.first_text < FIRST_FACT_TEXT || text.first_text >= FIRST_FACT_TEXT ||
	    text.first_text != text.last_text || c->program->texts[text.first_text].hole_count)
		return (struct value){0};

	enum script_fact which = fact.first_text - FIRST_FACT_TEXT;
	const struct script_text *named = &c->program->texts[text.first_text];
	unsigned value = find_fact_value(c, which, named);
	const char *pmu = c->program->setting.pmu;
	char name[SCRIPT_MAX_NAME];
	u8 true_on;

	script_copy_text(c->program, text.first_text, name, sizeof(name));
	if (which == FACT_ARCH)
		true_on = (u8)BIT(value);
	else if (which == FACT_PMU && pmu)
		true_on = text_equal(name, pmu) ? all_arches() : 0;
	else if (which == FACT_PMU || which == FACT_VENDOR)
		return (struct value){.false_on = all_arches() ^ homes_of(name)};
	else
		return (struct value){0};
	return (struct value){.true_on = true_on, .false_on = all_arches() ^ true_on};
}
