/* Recipes for state that must be kept: while a counter is stopped, through a migration, and apart on each CPU. */
#include <string.h>

#include "host/log/fields.h"
#include "host/report/writer.h"

/* These are the values that the experiments load. */
#define PATTERN 0x2a5a5a5a12345678
#define HEAD_START 0x10000000
#define LONG_LOOP 1000000

static void say_migration(struct writer *w)
{
	say(w, "run this with --migrate", "migrate()");
}

void keeps_still(struct writer *w)
{
	const char *across = first_case(w, CASE_WORKLOADS);
	const char *reading = strcmp(w->check->name, "value") ? reading_of(w, need(w, "select").number) : w->reading;

	say_load(w, PATTERN & w->mask);
	say_start(w);
	say_run(w, PASSES);
	say_writes(w, "stop");
	say(w, "", "let before = %s", reading);
	if (!strcmp(across, "a halt"))
		say(w, "", "halt(1000)");
	else if (!strcmp(across, "time") || !strcmp(across, "user code"))
		say_run(w, LONG_LOOP);
	else
		say(w, "", "run(%s)", calling(w, across, 4));
	say(w, "", "expect %s == before", reading);
}

static void say_survival(struct writer *w)
{
	say(w, "", "let before = %s", w->reading);
	say_migration(w);
	say(w, "", "expect %s == before", w->reading);
}

void stopped_survives(struct writer *w)
{
	say_load(w, need(w, "bits").number);
	say_survival(w);
}

void control_survives(struct writer *w)
{
	struct operands bits = need(w, "bits");
	u64 number = need(w, "register").number, wrong = bits.number ^ bits.value;

	say(w, "", "%s", writing(w, number, bits.number));
	say_migration(w);
	say(w, "", "expect %s & 0x%llx == 0x%llx", reading_of(w, number), wrong, bits.number & wrong);
}

void running_survives(struct writer *w)
{
	say_load(w, HEAD_START);
	say_start(w);
	say_migration(w);
	say(w, "", "let after = %s", w->reading);
	say_run(w, 10 * PASSES);
	say(w, "it keeps its count, and counts on", "expect after >= 0x%x && %s > after", HEAD_START, w->reading);
}

void overflow_survives(struct writer *w)
{
	say_overflow(w, PERIOD);
	if (!strcmp(w->check->name, "count")) {
		say_survival(w);
		return;
	}
	struct operands status = need(w, "status");

	say_migration(w);
	say(w, "", "expect %s & 0x%llx != 0", reading_of(w, status.number), status.value);
}

/* The smp checks name no counter, so their scripts take those that every PMU of the vendor has. */
struct first_counter {
	const char *select, *counter, *global;
	unsigned stride, most;
	u64 write_mask;
};

static struct first_counter first_counter(struct writer *w)
{
	say(w, "", "require cpus >= 2, \"run this with --cpus 2\"");
	if (strcmp(run_machine(w->run, "pmu"), "amd") != 0)
		return (struct first_counter){"IA32_PERFEVTSEL0", "IA32_PMC0", "IA32_PERF_GLOBAL_CTRL", 1, 8,
					      UINT32_MAX};
	if (!strcmp(run_machine(w->run, "pmu-version"), "0"))
		return (struct first_counter){"PerfEvtSel0", "PerfCtr0", "PerfCntrGlobalCtl", 1, 4, low_bits(48)};
	return (struct first_counter){"PERF_CTL0", "PERF_CTR0", "PerfCntrGlobalCtl", 2, 6, low_bits(48)};
}

static void say_on_each_cpu(struct writer *w, const char *why, const char *order, const char *const *lines)
{
	say(w, why, "for c in 0 to cpus - 1");
	say(w, "", "    on cpu %s", order);
	for (; *lines; lines++)
		say(w, "", "        %s", *lines);
	say(w, "", "    end");
	say(w, "", "end");
}

#define LINES(...) ((const char *const[]){__VA_ARGS__, NULL})

void values_stay(struct writer *w)
{
	struct first_counter first = first_counter(w);
	unsigned counters = 0;
	/* Further counters have other addresses. */
	bool has_more = read_count(run_machine(w->run, "general-counters"), &counters) && counters > first.most;
	const char *each =
		has_more ? arena_print(w->arena, "for i in 0 to %u", first.most - 1) : "for i in 0 to counters - 1";
	const char *counter = arena_print(w->arena, "%s + %si", first.counter, first.stride > 1 ? "2 * " : "");
	const char *write = arena_print(w->arena, "    wrmsr(%s, (cpu + 1) << 16 | i)", counter);
	const char *check = arena_print(w->arena, "    expect rdmsr(%s) == (cpu + 1) << 16 | i", counter);

	say_on_each_cpu(w, "each CPU writes values of its own", "c", LINES(each, write, "end"));
	say_on_each_cpu(w, "", "c", LINES(each, check, "end"));
	say_on_each_cpu(w, "and again, from the last", "cpus - 1 - c", LINES(each, write, "end"));
	say_on_each_cpu(w, "", "c", LINES(each, check, "end"));
}

void events_stay(struct writer *w)
{
	struct first_counter first = first_counter(w);

	say_on_each_cpu(w, "each CPU counts instructions", "c",
			LINES("if version >= 2", arena_print(w->arena, "    wrmsr(%s, 1)", first.global), "end",
			      arena_print(w->arena, "wrmsr(%s, 0x4300c0)", first.select)));
	say(w, "", "let busy = cpu");
	say(w, "the others halt meanwhile", "run(loop(%u))", LONG_LOOP);
	say_on_each_cpu(
		w, "", "c",
		LINES(arena_print(w->arena, "expect cpu == busy || rdmsr(%s) < %u", first.counter, LONG_LOOP / 2)));
}

void interrupts_stay(struct writer *w)
{
	struct first_counter first = first_counter(w);

	say(w, "", "on pmi");
	say(w, "", "    let taken_by = cpu");
	say(w, "", "end");
	say_on_each_cpu(w, "each CPU takes its PMIs as NMIs", "c", LINES("apic_write(0x340, 0x400)"));
	say_on_each_cpu(
		w, "each overflows a counter in turn", "c",
		LINES("let taken_by = -1", "if version >= 2", arena_print(w->arena, "    wrmsr(%s, 1)", first.global),
		      "end", arena_print(w->arena, "wrmsr(%s, 0x%llx)", first.counter, -(u64)PERIOD & first.write_mask),
		      arena_print(w->arena, "gated(%s, 0x5300c0, 0, loop(%u))", first.select, PASSES_PER_PERIOD),
		      "expect taken_by == cpu"));
}
