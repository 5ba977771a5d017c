/* The sentences that all formats share. */
#include <string.h>

#include "host/command.h"
#include "host/report/report.h"
#include "host/run/private.h"
#include "lib/text.h"

static unsigned count_cut_short(const struct run *run)
{
	unsigned count = 0;

	for_each_item(experiment, run->experiments)
		count += experiment_cut_short(experiment) != NULL;
	return count;
}

static unsigned count_known(const struct run *run)
{
	unsigned count = 0;

	for_each_item(experiment, run->experiments)
		count += experiment->known != NULL;
	return count;
}

const char *report_verdict_word(const struct report *report)
{
	if (report->comparison && report->comparison->mismatch)
		return "NOT COMPARABLE";
	if (!strcmp(run_machine(report->run, "pmu"), "none") && report_verdict(report) == STATUS_SKIP)
		return "NO PMU";
	if (report->exit_status == EXIT_PASSED && count_known(report->run))
		return "PASS WITH KNOWN FAILURES";
	if (report_verdict(report) == STATUS_PASS && count_cut_short(report->run))
		return "PASS IN PART";
	return (const char *[]){"NOT TESTED", "PASS", "PASS WITH WARNINGS", "FAIL", "ERROR"}[report_verdict(report)];
}

const char *tally_text(struct arena *arena, const unsigned counts[STATUS_ERROR + 1], const char *noun)
{
	static const char *const outcomes[] = {"skipped", "passed", "warned", "failed", "ended in an error"};
	const char *tally = "";

	for (size_t status = ARRAY_SIZE(outcomes); status-- > 0;) {
		if (counts[status] && *tally)
			tally = arena_print(arena, "%s, %u %s", tally, counts[status], outcomes[status]);
		else if (counts[status])
			tally = arena_print(arena, "%u%s%s %s", counts[status], noun,
					    *noun && counts[status] > 1 ? "s" : "", outcomes[status]);
	}
	return tally;
}

const char *report_tally(const struct report *report)
{
	unsigned counts[STATUS_ERROR + 1] = {0};

	for_each_item(experiment, report->run->experiments)
		counts[experiment->status]++;
	const char *tally = tally_text(report->arena, counts, " experiment");

	if (count_cut_short(report->run))
		tally = arena_print(report->arena, "%s (%u cut short)", tally, count_cut_short(report->run));
	if (count_known(report->run))
		tally = arena_print(report->arena, "%s (%u known to fail)", tally, count_known(report->run));
	if (report->strict && counts[STATUS_WARN])
		return arena_print(report->arena, "%s (--strict: warnings fail)", tally);
	return *tally ? tally : "no experiment ran";
}

const char *report_provenance(const struct run *run)
{
	const char *environment = run_machine(run, "environment");

	if (run_is_simulated(run) && *run_machine(run, "host.emulator"))
		return "Simulated: real KVM, on an emulator's counters. Costs are in instructions, the host's "
		       "included.";
	if (run_is_simulated(run) && text_after(run_machine(run, "host.target"), "nested:"))
		return "Simulated: real KVM, on a model's counters. Costs include the simulator's own time, so only "
		       "their ratios mean anything.";
	if (run_is_simulated(run))
		return "Simulated: these results describe a model, not a real processor.";
	if (!strcmp(environment, "virtual"))
		return "Measured in a virtual machine or an emulator, not on barepmu's simulator.";
	if (!strcmp(environment, "hardware"))
		return "Measured on hardware, not simulated.";
	return "The log does not say whether these results are simulated.";
}

/* Of the host's settings, only those that change what a guest's PMU does. */
const char *report_host(struct arena *arena, const struct run *run)
{
	const char *kernel = run_machine(run, "host.kernel"), *qemu = run_machine(run, "host.qemu");
	const char *host = *kernel ? arena_print(arena, "Linux %s", kernel) : "";

	if (text_equal(run_machine(run, "host.enable_mediated_pmu"), "Y"))
		host = arena_join(arena, host, ", ", "mediated PMU");
	if (text_equal(run_machine(run, "host.nmi_watchdog"), "1"))
		host = arena_join(arena, host, ", ", "NMI watchdog on");
	return *qemu ? arena_join(arena, host, "; ", g_strdelimit(arena_print(arena, "QEMU %s", qemu), "_", ' '))
		     : host;
}

/* AMD gives its interfaces names. The log numbers them from 0, so that PerfMonV2 is 2, and --set from 1. */
static const char *amd_interface(struct arena *arena, const struct run *run, const char *version)
{
	static const char *const names[] = {"legacy", "core extension", "PerfMonV2"};
	unsigned number = (unsigned)(*version - '0');

	if (strcmp(run_machine(run, "pmu"), "amd") != 0 || number >= ARRAY_SIZE(names) || version[1])
		return "";
	if (!strcmp(run_machine(run, "host.target"), "sim:amd") && strstr(run_machine(run, "host.set"), "version="))
		return arena_print(arena, " (%s, which --set calls version=%u)", names[number], number + 1);
	return arena_print(arena, " (%s)", names[number]);
}

const char *report_pmu(struct arena *arena, const struct run *run)
{
	const char *version = run_machine(run, "pmu-version"), *fixed = run_machine(run, "fixed-counters");
	const char *text = run_machine(run, "pmu");

	if (!*run_machine(run, "general-counters"))
		return text;
	if (*version && strcmp(version, "0") != 0)
		text = arena_print(arena, "%s version %s", text, version);
	text = arena_print(arena, "%s: %s general", text, run_machine(run, "general-counters"));
	if (*fixed && strcmp(fixed, "0") != 0)
		text = arena_print(arena, "%s and %s fixed", text, fixed);
	return arena_print(arena, "%s counters, %s bits wide%s", text, run_machine(run, "counter-width"),
			   amd_interface(arena, run, version));
}

struct pairs report_identity(struct arena *arena, const struct run *run, const char *pmu)
{
	const struct pair terms[] = {
		{"Name", run_machine(run, "host.name")},   {"Date", run_machine(run, "date")},
		{"CPU", run_machine(run, "cpu")},	   {"PMU", pmu},
		{"Why", run_machine(run, "no-pmu")},	   {"Target", run_machine(run, "host.target")},
		{"Fault", run_machine(run, "host.fault")}, {"Host", report_host(arena, run)},
		{"Build", run_machine(run, "build")},
	};

	return (struct pairs){memcpy(arena_allocate(arena, sizeof(terms)), terms, sizeof(terms)), ARRAY_SIZE(terms)};
}

const char *report_comparison_line(const struct report *report)
{
	const struct comparison *comparison = report->comparison;

	if (!comparison->regressions)
		return arena_print(report->arena, "no regression against %s", public_name(comparison->old->source));
	return arena_print(report->arena, "%u regression%s against %s", comparison->regressions,
			   plural(comparison->regressions), public_name(comparison->old->source));
}

const char *report_label(const struct report *report, const struct experiment *experiment)
{
	return experiment_label(report->arena, experiment, report->several_cpus);
}

const char *statistic_text(struct arena *arena, bool holds, s64 value, const char *otherwise)
{
	return holds ? arena_print(arena, "%lld", value) : otherwise;
}

const char *texts_in_words(struct arena *arena, struct texts texts, size_t most)
{
	GString *words = g_string_new(NULL);
	size_t count = texts.count;
	bool cut = count && !strcmp(texts.items[count - 1], CASE_LIST_MORE);

	count -= cut;
	size_t named = count - 1 <= most ? count : MIN(count, most);

	for (size_t i = 0; i < named; i++)
		g_string_append_printf(words, "%s%s",
				       !i			? ""
				       : i + 1 == count && !cut ? " and "
								: ", ",
				       texts.items[i]);
	if (cut)
		g_string_append(words, " and others");
	else if (named < count)
		g_string_append_printf(words, " and %zu more", count - named);
	return arena_keep(arena, g_string_free(words, false));
}
