#include "harness/runner.h"

#include "harness/check.h"
#include "harness/cpus.h"
#include "harness/log.h"
#include "harness/selection.h"
#include "kernel/boot_info.h"
#include "kernel/guard.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "kernel/time.h"
#include "lib/format.h"
#include "lib/suite.h"
#include "lib/text.h"
#include "pmu/driver.h"
#include "version.h"

OPTION("end", "halt|reboot|poweroff", "What to do after the end line (default halt)");
OPTION("resume", "0..524288", "Leave out so many experiments at the start of the run");
OPTION("host.*", "TEXT", "Copied into the log's machine record");

static enum ending ending;

struct remote_call {
	const struct experiment *experiment;
	unsigned number;
	enum status status;
};

static void describe_run(void)
{
	char options[600] = "";
	const char *name, *value;

	machine_describe("arch", "%s", machine.arch);
	machine_describe("hypervisor", "%s", machine.hypervisor[0] ? machine.hypervisor : "none");
	machine_describe("ticks-per-second", "%llu", ticks_per_second);
	machine_describe("build", "%s-%s", BAREPMU_VERSION, BAREPMU_COMMIT);
	machine_describe("route", "%s", boot_info.path);
	for (unsigned i = 0; option_at(i, &name, &value); i++) {
		if (text_after(name, "host."))
			machine_describe(name, "%s", value);
		else
			format_append(options, sizeof(options), "%s%s=%s", options[0] ? " " : "", name, value);
	}
	machine_describe("options", "%s", options);
	machine_settle_environment();
	machine_describe("environment", "%s", machine.environment);
}

static void describe_pmu(void *unused)
{
	const struct pmu *pmu = pmu_here();
	unsigned general = 0;

	(void)unused;
	machine_describe("pmu", "%s", pmu->name);
	if (!pmu->driver) {
		machine_describe("no-pmu", "%s", pmu->absence);
		return;
	}
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		general += (counter->features & PMU_GENERAL) != 0;
	machine_describe("pmu-version", "%u", pmu->version);
	machine_describe("general-counters", "%u", general);
	machine_describe("fixed-counters", "%u", pmu->counter_count - general);
	machine_describe("counter-width", "%u", pmu_typical_counter(pmu)->width);
}

static void run_remote_call(void *argument)
{
	struct remote_call *call = argument;

	call->status = trial_run(call->experiment, call->number);
}

/* `barepmu run` boots the machine again with resume=. Anywhere else a reboot would start the same run over. */
static void leave_spoiled_machine(const char *culprit)
{
	machine_note("after %s the machine needs a reset: %s", culprit, machine_spoiled());
	log_remarks();
	if (!option_text("host.target"))
		return;
	log_reboot();
	machine_end(ending);
}

static enum status run_on(unsigned cpu, const struct experiment *experiment, unsigned number)
{
	static struct remote_call call;

	if (machine_spoiled() && call.number + 1 == number)
		leave_spoiled_machine(call.experiment->name);
	if (!machine_spoiled())
		call = (struct remote_call){experiment, number, STATUS_ERROR};
	if (machine_spoiled() || !cpu_call(cpu, run_remote_call, &call)) {
		struct trial t = {.experiment = experiment, .cpu = cpu};

		if (machine_spoiled())
			trial_error(&t, "not run, since the machine needs a reset; boot again with resume=%u",
				    call.number);
		trial_error(&t, "CPU %u does not answer", cpu);
		call.status = STATUS_ERROR;
		log_trial_begin(&t, number);
		log_trial_result(&t);
	}
	log_remarks();
	return call.status;
}

static enum status run_all(const struct selection *selection, const unsigned *cpus, unsigned count, unsigned resume)
{
	enum status of_info = STATUS_SKIP, of_others = STATUS_SKIP;
	unsigned number = 0;

	for (unsigned place = 0; place < count; place++) {
		for (unsigned i = 0; i < selection->count; i++) {
			const struct experiment *experiment = selection->experiments[i];
			enum status *tally = suite_group_of(experiment->name)->describes ? &of_info : &of_others;

			if (!(experiment->once && place) && ++number > resume)
				*tally = status_worse(*tally, run_on(cpus[place], experiment, number));
		}
	}
	/* A run that only described the machine has not tested its PMU, so its verdict is a skip. */
	return of_others == STATUS_SKIP && of_info < STATUS_FAIL ? STATUS_SKIP : status_worse(of_info, of_others);
}

static void report_stopped_clock(struct trial *t)
{
	check_that(t, "tsc-advances", !ticks_stand_still, "a TSC that advances", "one that stands still");
}

/* Every experiment waits or times by the clock, so without one this verdict stands for the whole run. */
static const struct experiment without_clock = {
	.name = "cost.clock",
	.run = report_stopped_clock,
	.meaning = "The TSC stands still, so nothing can be timed and no other experiment was run. Look at how the "
		   "hypervisor offsets, scales or traps it.",
};

static _Noreturn void finish(enum status verdict)
{
	log_remarks();
	log_end(verdict);
	machine_end(ending);
}

static void give_up(const struct abort_reason *aborted)
{
	machine_note("unexpected %s at %#lx, outside any experiment", fault_name(aborted->fault),
		     (unsigned long)aborted->address);
	log_crash(aborted->address);
	finish(STATUS_ERROR);
}

void harness_main(void)
{
	static const char *const endings[] = {"halt", "reboot", "poweroff"};
	static unsigned cpus[CPUS_MAX];
	unsigned resume = (unsigned)option_number("resume", 0, 0, SELECTION_MAX * CPUS_MAX);

	ending = (enum ending)option_choice("end", endings, ARRAY_SIZE(endings));
	trial_read_options();
	log_start(resume);
	guard_set_last_resort(give_up);
	describe_run();
	bool refused = log_remarks();
	unsigned cpu_total = choose_cpus(cpus);

	cpu_call(cpus[0], describe_pmu, NULL);
	const struct selection *selection = select_experiments();

	if (pmu_driver_flaw())
		machine_note("the driver of this PMU %s, so nothing was run", pmu_driver_flaw());
	refused |= log_remarks();
	if (refused || pmu_driver_flaw())
		finish(STATUS_ERROR);
	finish(ticks_stand_still ? run_on(cpus[0], &without_clock, 1) : run_all(selection, cpus, cpu_total, resume));
}
