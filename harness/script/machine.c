/* Gives the script interpreter its operations on this machine. */
#include "harness/script/machine.h"

#include "harness/experiment.h"
#include "harness/finding.h"
#include "harness/migration.h"
#include "harness/script/access.h"
#include "harness/script/alive.h"
#include "harness/script/arch.h"
#include "harness/script/code.h"
#include "harness/script/measure.h"
#include "harness/script/visit.h"
#include "kernel/cpu.h"
#include "kernel/guard.h"
#include "kernel/machine.h"
#include "lib/format.h"
#include "lib/text.h"
#include "lib/vendors.h"
#include "pmu/facility.h"

static struct {
	struct trial *t;
	struct script_run *run;
	const char *file_name;
	struct script_facts facts;
	enum script_outcome outcome;
	u32 steps_at_interrupt;
	bool ended, watching, priced_in_vain;
} current;

static bool handle_interrupt(const struct interrupted *at)
{
	if (!script_interrupt_may_be_pmi(at))
		return false;

	bool made_progress = current.steps_at_interrupt != current.run->main.steps;

	/* A script's loop may be interrupted at one address every time. If its step count grows, that is no storm. */
	if (made_progress)
		guard_deny_storm();
	current.steps_at_interrupt = current.run->main.steps;
	if (script_handler_enter(made_progress)) {
		script_interrupt(current.run, cpu_index());
		script_handler_leave();
	}
	pmu_end_level();
	return true;
}

static enum script_outcome watch_interrupts(struct script_reply *reply)
{
	const char *obstacle = pmu_lacks(current.t->pmu, PMU_INTERRUPTS);

	if (obstacle)
		return script_decline(reply, SCRIPT_UNAVAILABLE, "%s", obstacle);
	pmi_attach(script_pmi_delivery, handle_interrupt);
	current.watching = true;
	return SCRIPT_DONE;
}

static enum script_outcome measure_workload(enum script_method method, const struct script_measurement *request,
					    struct script_reply *reply)
{
	enum script_outcome outcome = script_measure(current.t, method, request, reply);

	if (method == METHOD_SAMPLE && current.watching)
		pmi_attach(script_pmi_delivery, handle_interrupt);
	return outcome;
}

/* The interpreter has folded the cases already. Each is named by its turn, and the check's first run is turn 1. */
static void log_check(const struct script_check *check)
{
	char meaning[300];
	struct finding finding = {
		.status = !check->failures    ? STATUS_PASS
			  : check->only_warns ? STATUS_WARN
					      : STATUS_FAIL,
		.cases = check->cases,
		.misses = check->failures,
		.condition = check->expected,
		.meaning = meaning,
		.bears = current.t->experiment->bears,
		.off = check->off,
		.roughly_off = check->roughly_off,
		.steady = true,
	};

	format(meaning, sizeof(meaning), "%s:%u: %s", current.file_name, check->line,
	       *check->meaning ? check->meaning : "this machine does not do what the script expects");
	format(finding.name, sizeof(finding.name), "%s", check->name);
	format(finding.observed, sizeof(finding.observed), "%s", check->observed);
	for (unsigned turn = 0; turn < 64 && check->cases > 1; turn++)
		if (check->failed_turns & BIT(turn))
			case_note(&(struct test_case){VALUE(turn + 1)}, current.t->pmu, finding.missed);
	if (check->early)
		finding_log_early(current.t, &finding);
	else
		finding_log(current.t, &finding);
}

static void log_metric(const struct script_metric *metric)
{
	if (current.priced_in_vain && (metric->quantity == QUANTITY_TICKS || text_equal(metric->unit, "ticks")))
		return;
	metric_report_with(current.t, metric->name, metric->unit, metric->samples, metric->count,
			   (struct metric_notes){.exact = metric->quantity == QUANTITY_EXACT});
}

/* A line tests nothing, so an experiment that is skipped after it has not passed in part. */
static void log_line(u32 number, const char *line)
{
	enum status status = current.t->status;
	char name[16];

	format(name, sizeof(name), "print-%u", number);
	trial_fact(current.t, name, "%s", line);
	current.t->status = status;
}

static enum script_outcome migrate_guest(struct script_reply *reply)
{
	if (!host_migrates(current.t))
		return script_decline(reply, SCRIPT_UNAVAILABLE, "migrate() needs barepmu run --migrate");
	return migrate(current.t) ? SCRIPT_DONE : SCRIPT_BROKEN;
}

#define AS_PAIR(name, signature) {(signature), (name)},

static const char *vendor_name(void)
{
	static const char *const names[][2] = {VENDORS(AS_PAIR)};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (text_equal(machine.vendor, names[i][0]))
			return names[i][1];
	return VENDOR_OTHER;
}

static struct script_facts facts_of(const struct pmu *pmu)
{
	struct script_facts facts = {
		.text = {[FACT_ARCH] = machine.arch,
			 [FACT_PMU] = pmu->name,
			 [FACT_VENDOR] = vendor_name(),
			 [FACT_ENVIRONMENT] = machine.environment},
		.number = {[FACT_VERSION] = pmu->version,
			   [FACT_WIDTH] = pmu_typical_counter(pmu)->width,
			   [FACT_FAMILY] = machine.family,
			   [FACT_MODEL] = machine.model,
			   [FACT_CPU] = cpu_index(),
			   [FACT_CPUS] = cpu_count()},
	};

	for_each_in_set(pmu, counter, ALL_COUNTERS)
		facts.number[counter->features & PMU_GENERAL ? FACT_COUNTERS : FACT_FIXED_COUNTERS]++;
	return facts;
}

static enum script_outcome run_block(bool first)
{
	enum script_outcome outcome =
		first && current.watching ? watch_interrupts(&current.run->main.reply) : SCRIPT_DONE;

	current.facts = facts_of(current.t->pmu);
	return outcome == SCRIPT_DONE ? script_run_block(current.run) : outcome;
}

static enum script_outcome run_on_cpu(u64 cpu, struct script_reply *reply)
{
	enum script_outcome outcome = script_visit(current.t, cpu, run_block, reply);

	current.facts = facts_of(current.t->pmu);
	return outcome;
}

static u64 register_after(u32 number)
{
	return code_frame.out.general[number];
}

static const struct script_machine operations = {
	.access = script_access,
	.measure = measure_workload,
	.watch_interrupts = watch_interrupts,
	.check = log_check,
	.metric = log_metric,
	.register_after = register_after,
	.set_register = code_set_register,
	.print = log_line,
	.migrate = migrate_guest,
	.on_cpu = run_on_cpu,
};

void script_trial_run(struct trial *t, const struct script_file *file, struct script_program *program, u32 experiment,
		      struct script_run *memory)
{
	current = (__typeof__(current)){.t = t, .run = memory, .file_name = file->name, .facts = facts_of(t->pmu)};
	memory->program = program;
	memory->machine = &operations;
	memory->facts = &current.facts;
	memory->step_limit = SCRIPT_MAX_STEPS;
	script_link(program, file, &current.facts);
	facilities_distrust();
	script_set_up();
	script_code_start(program);
	script_measure_start(program);
	script_forget_priced();
	current.outcome = script_run(memory, &program->experiments[experiment]);
	script_end_visits(t);
	if (current.outcome == SCRIPT_DONE || current.outcome == SCRIPT_UNAVAILABLE)
		current.priced_in_vain = !script_priced_are_alive(t);
	current.ended = true;
}

static void cut_short(struct trial *t, const char *reason)
{
	trial_fact(t, "rest-skipped", "%s", reason);
	trial_skip(t, "cut short: %s", reason);
	t->cut_short = true;
}

void script_trial_conclude(struct trial *t)
{
	if (!current.run)
		return;

	const struct script_thread *thread = &current.run->main;
	char reason[sizeof(thread->reply.why) + 80] = "";

	script_end_visits(t);
	script_report(current.run);
	checks_flush(t);
	if (!text_equal(current.file_name, SCRIPT_COMMAND_LINE))
		format(reason, sizeof(reason), "%s:%u: ", current.file_name, thread->line);
	format_append(reason, sizeof(reason), "%s", current.ended ? thread->reply.why : t->reason);
	if (!current.ended)
		format(t->reason, sizeof(t->reason), "%s", reason);
	else if (current.outcome == SCRIPT_DONE && current.run->print_count)
		t->status = status_worse(t->status, STATUS_PASS);
	else if (current.outcome == SCRIPT_DONE)
		trial_skip(t, "the script reached no expect and no record here");
	else if (current.outcome != SCRIPT_UNAVAILABLE)
		trial_error(t, "%s", reason);
	else if (t->status == STATUS_SKIP)
		trial_skip(t, "%s", reason);
	else
		cut_short(t, reason);
	if (current.outcome == SCRIPT_REFUSED)
		machine_refuse("%s", reason);
	current.run = NULL;
}
