/* The built-in functions. */
#include "lib/script/compiler.h"
#include "lib/script/machine.h"
#include "lib/text.h"

struct function {
	const char *name, *usage;
	/* A letter for each argument: number, event, text or workload, or 0 for one that an access does not take. */
	const char *arguments;
	enum value_type result;
	enum operation operation;
	u32 operand;
	void (*parse)(struct compiler *c); /* for those that the fields before cannot describe */
};

static void parse_cpuid(struct compiler *c);
static void parse_faults(struct compiler *c);
static void parse_exception(struct compiler *c);
static void parse_assembly(struct compiler *c);

static const struct function functions[] = {
	{"rdmsr", "MSR", "n0", TYPE_NUMBER, OP_ACCESS, ACCESS_RDMSR, NULL},
	{"wrmsr", "MSR, VALUE", "nn", TYPE_NOTHING, OP_ACCESS, ACCESS_WRMSR, NULL},
	{"rdpmc", "INDEX", "n0", TYPE_NUMBER, OP_ACCESS, ACCESS_RDPMC, NULL},
	{"apic_read", "OFFSET", "n0", TYPE_NUMBER, OP_ACCESS, ACCESS_APIC_READ, NULL},
	{"apic_write", "OFFSET, VALUE", "nn", TYPE_NOTHING, OP_ACCESS, ACCESS_APIC_WRITE, NULL},
	{"mfspr", "SPR", "n0", TYPE_NUMBER, OP_ACCESS, ACCESS_MFSPR, NULL},
	{"mtspr", "SPR, VALUE", "nn", TYPE_NOTHING, OP_ACCESS, ACCESS_MTSPR, NULL},
	{"mrs", "REGISTER", "n0", TYPE_NUMBER, OP_ACCESS, ACCESS_MRS, NULL},
	{"msr", "REGISTER, VALUE", "nn", TYPE_NOTHING, OP_ACCESS, ACCESS_MSR, NULL},
	{"timestamp", "", "00", TYPE_NUMBER, OP_ACCESS, ACCESS_TIMESTAMP, NULL},
	{"pmis", "", "", TYPE_NUMBER, OP_PMIS, 0, NULL},
	{"migrate", "", "", TYPE_NOTHING, OP_MIGRATE, 0, NULL},
	{"bits", "VALUE, HIGH, LOW", "nnn", TYPE_NUMBER, OP_BITS, 0, NULL},
	{"abs", "VALUE", "n", TYPE_NUMBER, OP_ABS, 0, NULL},
	{"user", "WORKLOAD", "w", TYPE_WORKLOAD, OP_USER, 0, NULL},
	{"run", "WORKLOAD", "w", TYPE_NOTHING, OP_MEASURE, METHOD_RUN, NULL},
	{"gated", "REGISTER, BEFORE, AFTER, WORKLOAD", "nnnw", TYPE_NOTHING, OP_MEASURE, METHOD_GATED, NULL},
	{"halt", "MICROSECONDS", "n", TYPE_NOTHING, OP_MEASURE, METHOD_HALT, NULL},
	{"count", "EVENT, WORKLOAD", "ew", TYPE_NUMBER, OP_MEASURE, METHOD_COUNT, NULL},
	{"sample", "EVENT, PERIOD, WORKLOAD", "enw", TYPE_NUMBER, OP_MEASURE, METHOD_SAMPLE, NULL},
	{"time", "WORKLOAD", "w", TYPE_NUMBER, OP_MEASURE, METHOD_TIME, NULL},
	{"count_copies", "EVENT, POINT, COPIES, INIT, CODE", "etnww", TYPE_NOTHING, OP_MEASURE, METHOD_COUNT_COPIES,
	 NULL},
	{"time_copies", "POINT, COPIES, INIT, CODE", "tnww", TYPE_NOTHING, OP_MEASURE, METHOD_TIME_COPIES, NULL},
	{"can_count", "EVENT", "e", TYPE_NUMBER, OP_MEASURE, METHOD_CAN_COUNT, NULL},
	{.name = "cpuid", .result = TYPE_NUMBER, .parse = parse_cpuid},
	{.name = "faults", .result = TYPE_NUMBER, .operation = OP_TRY, .parse = parse_faults},
	{.name = "exception", .result = TYPE_TEXT, .operation = OP_TRY, .parse = parse_exception},
	{.name = "asm", .result = TYPE_WORKLOAD, .parse = parse_assembly},
};

static void mark_need(struct compiler *c, struct script_text *text, enum script_need need)
{
	text->need = (u8)need;
	text->arches |= c->arches;
	text->cpu_tested |= c->cpu_tested;
}

static void check_event(struct compiler *c, u32 index)
{
	struct script_text *text = &c->program->texts[index];
	char spelling[SCRIPT_EVENT_MAX + 1], why[sizeof(c->mistake->message)];
	/* What only this PMU would refuse is no mistake where the script has ruled it out. */
	const char *pmu = c->arches && !c->cpu_tested ? c->program->setting.pmu : NULL;
	struct script_event event;

	text->is_event = true;
	script_copy_text(c->program, index, spelling, sizeof(spelling));
	if (text->hole_count)
		fail_at(c, c->program->holes[text->first_hole].offset,
			"an event cannot have a name in braces; write 'for event in' and the events");
	else if (text->length > SCRIPT_EVENT_MAX)
		fail_at(c, text->offset, "this event is longer than the limit of %u characters", SCRIPT_EVENT_MAX);
	else if (!script_event_parse(spelling, pmu, &event, why, sizeof(why)))
		fail_at(c, text->offset, "%s", why);
	else if (event.kind == SCRIPT_EVENT_NAMED)
		mark_need(c, text, NEED_EVENT);
}

/* Kept out of line, so that its buffers are not on the stack at each level of an expression. */
static __attribute__((noinline)) void check_events(struct compiler *c, struct value value)
{
	if (value.first_text >= FIRST_FACT_TEXT)
		fail_at(c, value.offset, "expected an event, such as \"cycles\"");
	for (u32 index = value.first_text; !c->failed && index <= value.last_text; index++) {
		struct script_text *text = &c->program->texts[index];

		if (!text->is_event)
			check_event(c, index);
		else if (text->need)
			mark_need(c, text, NEED_EVENT);
	}
}

static void refuse_arguments(struct compiler *c, const struct token *name, const char *usage)
{
	fail_at(c, c->token.offset, "wrong number of arguments: write %.*s(%s)", (int)name->length,
		spelling_of(c, name), usage);
}

static void parse_arguments(struct compiler *c, const struct token *name, const struct function *function)
{
	advance(c);
	for (const char *letter = function->arguments; *letter; letter++) {
		if (*letter == '0') {
			emit(c, OP_PUSH, 0);
			continue;
		}
		if (token_is(c, &c->token, ")"))
			refuse_arguments(c, name, function->usage);
		if (letter != function->arguments)
			demand_token(c, ",");
		if (*letter == 't')
			refuse_unknown_holes(c);
		if (*letter == 'e')
			check_events(c, parse_typed(c, TYPE_TEXT));
		else
			parse_typed(c, *letter == 'w' ? TYPE_WORKLOAD : *letter == 't' ? TYPE_TEXT : TYPE_NUMBER);
	}
	if (token_is(c, &c->token, ",") || (!*function->usage && c->token.kind == TOKEN_NUMBER))
		refuse_arguments(c, name, function->usage);
	demand_token(c, ")");
	emit(c, function->operation, function->operand);
}

static void parse_cpuid(struct compiler *c)
{
	static const char *const registers[] = {"eax", "ebx", "ecx", "edx"};

	advance(c);
	parse_typed(c, TYPE_NUMBER);
	if (accept_token(c, ","))
		parse_typed(c, TYPE_NUMBER);
	else
		emit(c, OP_PUSH, 0);
	demand_token(c, ")");
	if (accept_token(c, ".")) {
		for (u32 i = 0; i < ARRAY_SIZE(registers); i++) {
			if (accept_token(c, registers[i])) {
				emit(c, OP_ACCESS, ACCESS_CPUID_EAX + i);
				return;
			}
		}
	}
	fail_expecting(c, ".eax, .ebx, .ecx or .edx");
}

static void parse_faults(struct compiler *c)
{
	u32 attempt = emit(c, OP_TRY, 0);

	advance(c);

	struct value value = parse_expression(c);

	if (value.type == TYPE_WORKLOAD)
		fail_at(c, value.offset, "a workload does nothing by itself: write run(...) round it");
	demand_token(c, ")");
	emit(c, OP_TRIED, 0);
	jump_here(c, attempt);
}

static void parse_exception(struct compiler *c)
{
	parse_faults(c);
	emit(c, OP_EXCEPTION, 0);
}

static void parse_assembly(struct compiler *c)
{
	advance_to_assembly(c);

	u16 text = parse_quoted(c);

	demand_token(c, ")");
	if (!c->failed)
		mark_need(c, &c->program->texts[text], NEED_CODE);
	c->program->has_code = true;
	add_variants(c, text);
	emit(c, OP_CODE, text);
}

static struct function workload_function(u32 index)
{
	return (struct function){NULL, "SIZE", "n", TYPE_WORKLOAD, OP_WORKLOAD, index, NULL};
}

/* A hyphen would be a minus, so scripts write an underscore. NAME_loop reaches one that is named like a function. */
static bool names_workload(const struct compiler *c, const struct token *name, const char *workload)
{
	const char *spelling = spelling_of(c, name);
	u32 i = 0;

	for (; workload[i]; i++)
		if (i == name->length || spelling[i] != (workload[i] == '-' ? '_' : workload[i]))
			return false;
	return i == name->length || text_span_equal(spelling + i, name->length - i, "_loop");
}

/* The machine's built-in workloads are functions of their size. */
static bool find_function(const struct compiler *c, const struct token *name, struct function *found)
{
	const char *const *workloads = c->program->setting.workloads;

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (token_is(c, name, functions[i].name)) {
			*found = functions[i];
			return true;
		}
	}
	for (u32 i = 0; workloads[i]; i++) {
		if (names_workload(c, name, workloads[i])) {
			*found = workload_function(i);
			return true;
		}
	}
	return false;
}

bool is_callable(const struct compiler *c, const struct token *name)
{
	struct function function;

	return find_function(c, name, &function);
}

void offer_callables(const struct compiler *c, struct suggestion *nearest)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		suggestion_offer(nearest, functions[i].name);
	for (const char *const *workload = c->program->setting.workloads; *workload; workload++)
		suggestion_offer(nearest, *workload);
}

static void refuse_function(struct compiler *c, const struct token *name)
{
	struct suggestion nearest = suggestion_for(spelling_of(c, name), name->length);

	offer_callables(c, &nearest);
	if (token_is(c, name, "rdtsc") || token_is(c, name, "mftb"))
		fail_at(c, name->offset, "the time stamp is read with timestamp()");
	fail_unknown(c, name->offset, "function", &nearest);
}

struct value parse_call(struct compiler *c, const struct token *name)
{
	struct function function = workload_function(0);

	/* Where the script has ruled this machine out, it may name another architecture's workloads. */
	if (!find_function(c, name, &function) && reaches_target(c)) {
		refuse_function(c, name);
		return (struct value){0};
	}
	/* The return from a fault would unblock NMIs in the middle of the handler. */
	if (function.operation == OP_MEASURE || function.operation == OP_TRY || function.operation == OP_MIGRATE)
		refuse_in_handler(c, name);
	if (function.operation == OP_MEASURE)
		c->reports |= function.operand == METHOD_COUNT_COPIES || function.operand == METHOD_TIME_COPIES;
	if (function.operation == OP_PMIS && c->experiment)
		c->experiment->watches_interrupts = true;
	/* A call takes more of the stack than a bracket, so it counts as two levels. */
	c->expression_depth++;
	if (function.parse)
		function.parse(c);
	else
		parse_arguments(c, name, &function);
	c->expression_depth--;
	/* Only exception() gives a text. */
	return (struct value){
		.type = function.result, .first_text = FIRST_EXCEPTION_TEXT, .last_text = FIRST_EXCEPTION_TEXT};
}
