#include "host/report/recipes.h"

#include <string.h>

#include "host/log/fields.h"
#include "host/report/writer.h"
#include "lib/text.h"

#define OVERFLOWS 120
/* count.trapped and count.far make so many. */
#define SPECIAL_PASSES 16
#define RUNS 7
#define LVTPC "0x340"

/* The register of the case, or else its counter by the route of the case. */
static u64 written_register(struct writer *w)
{
	return need(w, has(w, "register") ? "register" : "write").number;
}

static void no_fault(struct writer *w)
{
	struct operands of;
	const char *instruction = evidence_refusal(w->check, &of);

	w->lacking |= !instruction;
	if (instruction && !strcmp(instruction, w->write_word))
		say(w, "", "expect !faults(%s)", writing(w, of.number, of.value));
	else if (instruction)
		say(w, "", "expect !faults(%s(0x%llx))", instruction, of.number);
}

static void write_faults(struct writer *w)
{
	u64 number = written_register(w), value = has(w, "value") ? need(w, "value").number : 0;

	w->lacking |= !need(w, "faults").number;
	say(w, "", "expect faults(%s)", writing(w, number, value));
}

static void read_faults(struct writer *w)
{
	u64 number = need(w, "register").number;

	w->lacking |= !need(w, "faults").number;
	say(w, "", "expect faults(%s)", reading_of(w, number));
}

/* Where the index did fault, but with another exception, the evidence has no `faults`. */
static void index_faults(struct writer *w)
{
	w->lacking |= has(w, "faults") ? !need(w, "faults").number : strcmp(w->check->expected, "#GP") != 0;
	say(w, "no counter has this index", "expect exception(rdpmc(0x%llx)) == \"#GP\"", need(w, "value").number);
}

static void reads_back(struct writer *w)
{
	u64 number = written_register(w), value = need(w, "value").number;
	const char *reading = has(w, "register") ? reading_of(w, number) : w->reading;

	if (!has(w, "bits")) {
		say(w, "", "expect !faults(%s)", writing(w, number, value));
		return;
	}
	struct operands bits = need(w, "bits");
	u64 wrong = bits.number ^ bits.value;

	say(w, "", "%s", writing(w, number, value));
	say(w, "", "expect %s & 0x%llx == 0x%llx", reading, wrong, bits.number & wrong);
}

static void write_running(struct writer *w)
{
	u64 value = need(w, "value").number;

	say_start(w);
	say_run(w, 100 * PASSES);
	say_load(w, value);
	say(w, "the events so far must not come back", "expect (%s - 0x%llx) & 0x%llx < %u", w->reading, value, w->mask,
	    50 * PASSES);
}

static void advances(struct writer *w)
{
	say_start(w);
	say(w, "", "let before = %s", w->reading);
	say_run(w, 10 * PASSES);
	say(w, "", "expect %s != before", w->reading);
}

static void stops(struct writer *w)
{
	struct operands gate = need(w, "gate");

	say_start(w);
	say(w, "", "wrmsr(0x%llx, rdmsr(0x%llx) & ~0x%llx)", gate.number, gate.number, gate.value);
	say(w, "", "let before = %s", w->reading);
	say_run(w, 10 * PASSES);
	say(w, "", "expect %s == before", w->reading);
}

/* The writes round a run add the same to a short one and a long one. */
static void say_difference(struct writer *w, const char *workload, bool user, u64 passes, const char *relation,
			   u64 wanted)
{
	struct operands start = need(w, "start"), stop = need(w, "stop");
	static const char *const names[] = {"once", "twice"};

	w->lacking |= strchr(evidence_text(w->check, "start"), ',') != NULL;
	say_writes(w, "select");
	/* Arm starts and stops a counter by two registers, and gated() takes one, so it gets PMCR_EL0's enable. */
	if (w->arm) {
		say(w, "", "let off = mrs(PMCR_EL0) & ~1");
		say(w, "", "msr(PMCR_EL0, off)");
		say_writes(w, "start");
	}
	const char *gate =
		w->arm ? "PMCR_EL0, off | 1, off"
		       : arena_print(w->arena, "0x%llx, 0x%llx, 0x%llx", start.number, start.value, stop.value);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		say(w, "", "let %s = 1 << 62", names[i]);
		say(w, "the least run is the undisturbed one", "repeat %u", RUNS);
		say(w, "", "    let before = %s", w->reading);
		say(w, "", "    gated(%s, %s%s%s)", gate, user ? "user(" : "", calling(w, workload, (i + 1) * passes),
		    user ? ")" : "");
		say(w, "", "    let seen = (%s - before) & 0x%llx", w->reading, w->mask);
		say(w, "", "    if seen < %s", names[i]);
		say(w, "", "        let %s = seen", names[i]);
		say(w, "", "    end");
		say(w, "", "end");
	}
	say(w, "", "expect twice - once %s %llu", relation, wanted);
}

static void exact_count(struct writer *w)
{
	say_difference(w, first_case(w, CASE_WORKLOADS), false, need(w, "value").number,
		       "==", need(w, "numbers").number);
}

static void special_count(struct writer *w)
{
	struct operands numbers = need(w, "numbers");

	say_difference(w, first_case(w, CASE_WORKLOADS), false, SPECIAL_PASSES,
		       (s64)numbers.value < (s64)numbers.number ? ">=" : "<=", numbers.number);
}

/* The case's value is the last before the carry. */
static void carries(struct writer *w)
{
	u64 boundary = need(w, "value").number + 1;

	say_load(w, (boundary - PASSES) & w->mask);
	say_start(w);
	say_run(w, 2 * PASSES);
	say_writes(w, "stop");
	say(w, "it has gone on from there", "expect (%s - 0x%llx) & 0x%llx < 1 << 30", w->reading, boundary & w->mask,
	    w->mask);
}

static void ring_count(struct writer *w)
{
	const char *name = w->check->name, *event = first_case(w, CASE_EVENTS);
	bool user = strcmp(name, "kernel-counts") != 0 && strcmp(name, "user-ignores-kernel") != 0;
	unsigned each = !need(w, "numbers").number ? 0 : strcmp(event, "instructions") ? 1 : 2;

	w->lacking |= strcmp(event, "instructions") != 0 && strcmp(event, "branches") != 0;
	say_difference(w, "loop", user, PASSES, "==", (u64)each * PASSES);
}

static void say_handler(struct writer *w, bool unmasks)
{
	if (w->arm) {
		say(w, "from here each interrupt is counted, and its flag cleared", "expect pmis() == 0");
		return;
	}
	say(w, "", "on pmi");
	say(w, "LVTPC's mask", "    let masked = bits(apic_read(" LVTPC "), 16, 16)");
	if (unmasks)
		say(w, "", "    apic_write(" LVTPC ", apic_read(" LVTPC ") & 0x7ff)");
	say(w, "", "end");
	/* An NMI may come from elsewhere, so the script takes one only where a vector is known to work. */
	if (!*w->check->cases->of[CASE_ACCESSES] &&
	    !strcmp(evidence_held(w->arena, w->check, CASE_ACCESSES), "by vector"))
		say(w, "deliver it as an NMI", "apic_write(" LVTPC ", 0x400)");
}

static void interrupts_once(struct writer *w)
{
	say_handler(w, true);
	say_overflow(w, has(w, "value") ? need(w, "value").number : PERIOD);
	say(w, "", "expect pmis() == %d", strcmp(w->check->name, "none-unasked") != 0);
}

static void reloads(struct writer *w)
{
	say_handler(w, true);
	say_load(w, 0);
	say_start(w);
	say_run(w, 50 * PERIOD);
	say_load(w, -(u64)PERIOD);
	say_run(w, PASSES_PER_PERIOD);
	say(w, "the write to the running counter sets its period", "expect pmis() == 1");
}

static void sustains(struct writer *w)
{
	say_handler(w, true);
	say(w, "", "repeat %u", OVERFLOWS);
	size_t first = w->script.statements.count;

	say_overflow(w, PERIOD);
	if (has(w, "status") && !w->arm) {
		struct operands status = need(w, "status");

		/* On both vendors' PMUs, the command that clears the status comes two registers after it. */
		say(w, "", "%s", writing(w, status.number + 2, status.value));
	}
	say(w, "a host may limit the rate of interrupts", "halt(10000)");
	for (struct pair *line = w->script.statements.items + first;
	     line < w->script.statements.items + w->script.statements.count; line++)
		line->key = arena_print(w->arena, "    %s", line->key);
	say(w, "", "end");
	say(w, "", "expect pmis() == %u", OVERFLOWS);
}

static void masks(struct writer *w)
{
	const char *pmu = run_machine(w->run, "pmu");

	w->lacking |= strcmp(pmu, "intel-arch") != 0 && strcmp(pmu, "amd") != 0;
	say_handler(w, false);
	say_overflow(w, PERIOD);
	say(w, "", "expect pmis() == 1 && masked == %d", strcmp(pmu, "amd") != 0);
}

static void sets_status(struct writer *w)
{
	struct operands status = need(w, "status");

	say_overflow(w, PERIOD);
	say(w, "", "expect %s & 0x%llx != 0", reading_of(w, status.number), status.value);
}

/* A P6 or a later x86 but Netburst: its interrupt needs no more than an unmask, and its gates close when cleared. */
#define SELECTORS "^(intel-arch|amd|zhaoxin|p6.*)$"
#define SELECTORS_OR_ARM SELECTORS "|^arm-pmuv3$"

/* The first row that fits is used. */
static const struct recipe {
	const char *experiment, *check, *pmu; /* regular expressions */
	void (*write)(struct writer *w);
} recipes[] = {
	{"^register.read-back$", "^(?!separate)", "", reads_back},
	{"^register.width$", "^(full-width|sign-extension|excess-dropped)$", "", reads_back},
	{"^register.(reserved|width)$", "", "", write_faults},
	{"^register.absent$", "", "", read_faults},
	{"^register.rdpmc$", "^(?!user-)", "", index_faults},
	{"^register.write-running$", "^after$", "", write_running},
	{"^(count.exact|shrink.reads)$", "^advances$", "", advances},
	{"^count.exact$", "^(instructions|branches|conditional-branches)$", SELECTORS_OR_ARM, exact_count},
	{"^count.(trapped|far)$", "-at-(least|most)$|^conditional-branches$", SELECTORS_OR_ARM, special_count},
	{"^count.rings$", "-(counts?|ignores-.*)$", SELECTORS_OR_ARM, ring_count},
	{"^count.gates$", "^stops$", SELECTORS, stops},
	{"^overflow.(delivery|periods)$", "^(one-interrupt|none-unasked)$", SELECTORS_OR_ARM, interrupts_once},
	{"^overflow.reload$", "^one-interrupt$", SELECTORS_OR_ARM, reloads},
	{"^overflow.sustained$", "^(lost|doubled)$", SELECTORS_OR_ARM, sustains},
	{"^overflow.mask$", "^masks-itself$", SELECTORS, masks},
	{"^overflow.status$", "^set$", SELECTORS_OR_ARM, sets_status},
	{"^overflow.wrap$", "^(wraps|carries)$", SELECTORS, carries},
	{"^register.still$", "^(value|selector)$", SELECTORS, keeps_still},
	{"^migrate.stopped$", "^values$", "", stopped_survives},
	{"^migrate.(stopped|running)$", "^selectors$", "", control_survives},
	{"^migrate.running$", "^(values|counts-on)$", SELECTORS, running_survives},
	{"^migrate.overflow$", "^(status|count)$", SELECTORS, overflow_survives},
	{"^smp.counters$", "^values-stay$", "^(intel-arch|amd)$", values_stay},
	{"^smp.counters$", "^events-stay$", "^(intel-arch|amd)$", events_stay},
	{"^smp.interrupts$", "", "^(intel-arch|amd)$", interrupts_stay},
};

/* Another PMU of the family may not have this register, or may have the bit that this one must refuse. */
static void say_requirement(struct writer *w)
{
	static const struct pair facts[] = {{"pmu-version", "version"},
					    {"general-counters", "counters"},
					    {"fixed-counters", "fixed_counters"},
					    {"counter-width", "width"}};
	const char *pmu = run_machine(w->run, "pmu"), *text = arena_print(w->arena, "require pmu == \"%s\"", pmu);
	unsigned number;

	w->lacking |= !text_has_pattern(pmu, "^[a-z0-9+-]+$");
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (read_count(run_machine(w->run, facts[i].key), &number))
			text = arena_print(w->arena, "%s && %s == %u", text, facts[i].value, number);
	say(w, "", "%s", text);
}

static void (*find_recipe(const struct writer *w, const char *experiment))(struct writer *)
{
	struct operands unused;

	if (evidence_refusal(w->check, &unused))
		return text_after(w->check->name, "user-") || !strcmp(w->check->name, "upper-halves") ? NULL : no_fault;
	for (const struct recipe *recipe = recipes; recipe < recipes + ARRAY_SIZE(recipes); recipe++)
		if (text_has_pattern(experiment, recipe->experiment) &&
		    text_has_pattern(w->check->name, recipe->check) &&
		    text_has_pattern(run_machine(w->run, "pmu"), recipe->pmu))
			return recipe->write;
	return NULL;
}

struct reproducer recipe_for(const struct report *report, const struct experiment *experiment,
			     const struct check *check)
{
	bool power = text_after(run_machine(report->run, "arch"), "ppc");
	bool arm = text_equal(run_machine(report->run, "arch"), "arm64");
	struct writer w = {report->arena,
			   report->run,
			   check,
			   {check->name, .status = check->status},
			   .read_word = arm	? "mrs"
					: power ? "mfspr"
						: "rdmsr",
			   .write_word = arm	 ? "msr"
					 : power ? "mtspr"
						 : "wrmsr",
			   .arm = arm};
	void (*write)(struct writer *) = check->evidence ? find_recipe(&w, experiment->name) : NULL;
	struct operands route, width;
	bool direct = evidence_operands(check, "direct", &route);

	if (!write || !text_has_pattern(run_machine(report->run, "arch"), "86|ppc|arm64"))
		return w.script;
	if (!direct)
		evidence_operands(check, "read", &route);
	evidence_operands(check, "width", &width);
	w.reading = arena_print(w.arena, "%s(0x%llx)", direct && !power && !arm ? "rdpmc" : w.read_word, route.number);
	w.mask = low_bits((unsigned)MIN(width.number, 64));
	say_requirement(&w);
	write(&w);
	if (w.lacking)
		w.script.statements.count = 0;
	return w.script;
}
