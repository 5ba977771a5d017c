#include "tests/unit/script/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/format.h"
#include "lib/stats.h"

#define NOTE(...) format_append(bench.transcript, sizeof(bench.transcript), __VA_ARGS__)
/* What a loop can repeat leaves room for the checks. */
#define NOTE_IF_ROOM(...) (strlen(bench.transcript) < sizeof(bench.transcript) / 2 ? NOTE(__VA_ARGS__) : (void)0)

struct bench bench;
static struct script_run run;
static u64 registers[MSR_ABSENT];

/* Apart from `bench`, which is too large to be stored in the program's file. */
static __attribute__((constructor)) void set_up_bench(void)
{
	bench.facts = (struct script_facts){
		{"x86_64", "intel-arch", "intel", "simulated"},
		{[FACT_VERSION] = 4,
		 [FACT_COUNTERS] = 4,
		 [FACT_WIDTH] = 48,
		 [FACT_FAMILY] = 6,
		 [FACT_MODEL] = 94,
		 [FACT_CPUS] = 2},
	};
	bench.step_limit = SCRIPT_MAX_STEPS;
}

static enum script_outcome access_register(enum script_access access, u64 number, u64 value, struct script_reply *reply)
{
	static bool interrupted;

	if (access == ACCESS_MFSPR || access == ACCESS_MTSPR)
		return script_decline(reply, SCRIPT_UNAVAILABLE, "no SPRs");
	reply->exception = number == MSR_ABSENT ? "#GP" : number % 2 ? "#PF (NULL pointer)" : "trouble";
	if (number >= MSR_ABSENT)
		return script_decline(reply, SCRIPT_FAULTED, "#GP");
	if (access == ACCESS_WRMSR && number == MSR_INTERRUPT && !interrupted) {
		interrupted = true;
		for (u64 i = 0; i < MIN(value, 8); i++)
			script_interrupt(&run, (u32)i % 2);
		interrupted = false;
	}
	if (access == ACCESS_WRMSR)
		registers[number] = value;
	reply->value =
		access >= ACCESS_CPUID_EAX ? number * 100 + value * 10 + access - ACCESS_CPUID_EAX : registers[number];
	return SCRIPT_DONE;
}

/* Any measurement gives the workload's size, or the sum of its bytes. */
static enum script_outcome measure_size(enum script_method method, const struct script_measurement *request,
					struct script_reply *reply)
{
	bench.last_measurement = *request;
	reply->value = method == METHOD_CAN_COUNT ? 1 : request->workload.size;
	reply->exact = request->event.portable && !strcmp(request->event.portable, "branches");
	for (size_t i = 0; i < request->workload.code_size; i++)
		reply->value += request->workload.code[i];
	return SCRIPT_DONE;
}

static enum script_outcome watch_interrupts(struct script_reply *reply)
{
	(void)reply;
	NOTE("watching\n");
	return SCRIPT_DONE;
}

static void note_check(const struct script_check *check)
{
	if (check->early)
		return;
	NOTE("%s %s [%s] [%s]%s\n", check->name,
	     !check->failures	 ? "pass"
	     : check->only_warns ? "warn"
				 : "fail",
	     check->expected, check->observed, check->meaning);
}

static void note_metric(const struct script_metric *metric)
{
	stats_sort(metric->samples, metric->count);
	NOTE("%s in %s%s:", metric->name, metric->unit, metric->quantity == QUANTITY_EXACT ? ", exact" : "");
	for (size_t i = 0; i < MIN(metric->count, 10); i++)
		NOTE(" %lld", metric->samples[i]);
	NOTE("\n");
}

static u64 register_after(u32 number)
{
	return BIT(32) | number;
}

static void set_register(u32 number, u64 value)
{
	NOTE_IF_ROOM("register %u = %#llx\n", number, value);
}

static void note_line(u32 number, const char *line)
{
	NOTE_IF_ROOM("%u> %s\n", number, line);
}

static enum script_outcome migrate(struct script_reply *reply)
{
	(void)reply;
	NOTE_IF_ROOM("migrated\n");
	return SCRIPT_DONE;
}

static enum script_outcome on_cpu(u64 cpu, struct script_reply *reply)
{
	if (cpu >= bench.facts.number[FACT_CPUS])
		return script_decline(reply, SCRIPT_UNAVAILABLE, "no such CPU");
	bench.facts.number[FACT_CPU] = cpu;

	enum script_outcome outcome = script_run_block(&run);

	bench.facts.number[FACT_CPU] = 0;
	return outcome;
}

static void run_experiments(void)
{
	static const struct script_machine machine = {access_register, measure_size,   watch_interrupts, note_check,
						      note_metric,     register_after, set_register,	 note_line,
						      migrate,	       on_cpu};
	static const char *const outcomes[] = {"done", "fault", "skip", "refused", "error"};

	run.program = &bench.program;
	run.machine = &machine;
	run.facts = &bench.facts;
	run.step_limit = bench.step_limit;
	for (u32 i = 0; i < bench.program.experiment_count; i++) {
		memset(registers, 0, sizeof(registers));

		enum script_outcome outcome = script_run(&run, &bench.program.experiments[i]);

		/* A run that ends with something on a stack was compiled wrongly. */
		if (outcome == SCRIPT_DONE && (run.main.depth || run.main.loop_depth || run.main.attempt_depth))
			abort();
		script_report(&run);
		if (outcome != SCRIPT_DONE)
			NOTE("%s at %u: %s\n", outcomes[outcome], run.main.line, run.main.reply.why);
	}
}

/* Code with names in braces assembles to its own text. */
static void link_variants(void)
{
	static char code[SCRIPT_MAX_TEXTS][32];

	for (u32 i = 0; i < bench.program.text_count; i++) {
		struct script_text *text = &bench.program.texts[i];

		if (text->need == NEED_CODE && text->hole_count) {
			script_copy_text(&bench.program, i, code[i], sizeof(code[i]));
			text->link = (const u8 *)code[i];
			text->link_size = (u32)strlen(code[i]);
		}
	}
}

const char *run_module(const void *data, size_t size)
{
	static const char *const workloads[] = {"loop", "far-call", NULL};
	const struct script_setting setting = {
		.arch = bench.facts.text[FACT_ARCH], .pmu = bench.facts.text[FACT_PMU], .workloads = workloads};
	struct script_module module = {.data = data, .size = size};
	struct script_file file;

	*bench.transcript = '\0';
	while (script_module_next(&module, &file)) {
		if (script_compile(&bench.program, file.text, file.size, &setting, &bench.mistake)) {
			script_link(&bench.program, &file, &bench.facts);
			link_variants();
			run_experiments();
			continue;
		}
		if (bench.mistake.offset > bench.program.source_size || !*bench.mistake.message)
			abort();

		struct script_place place = script_locate(&bench.program, bench.mistake.offset);

		NOTE("%u:%u: %s", place.line, place.column, bench.mistake.message);
	}
	if (module.damaged)
		NOTE("damaged");
	return bench.transcript;
}

const char *run_text(const char *text)
{
	return run_module(text, strlen(text));
}

const char *run_lines(const char *pattern, ...)
{
	static char text[2 * SCRIPT_MAX_BYTES] = "experiment e\n";
	const size_t start = strlen("experiment e\n");
	va_list arguments;

	va_start(arguments, pattern);
	vsnprintf(text + start, sizeof(text) - start, pattern, arguments);
	va_end(arguments);
	return run_text(text);
}
