#include "tests/mutants/suite.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tests/mutants/build.h"

/* No check rests on the samples of a cost, which take a fifth of a default run. */
#define EVERY_RUN "run --log - --append samples=9 --timeout 900 --silence 120"
#define LIKELY                                                                                                         \
	"register.*,count.exact,count.events,count.clocks,count.specific,count.slots,count.qualifiers,"                \
	"count.selector-bits,count.host-guest,count.combined,count.crossed,count.halt,count.lock-speculation,"         \
	"overflow.status,overflow.delivery,overflow.freeze,pebs.*,lbr.*,topdown.*"
/* A run that needs several times the usual is taken to hang. Unlike a time limit, this holds on a busy machine. */
#define CPU_SECONDS 16
#define RECORD "^# \\|\\d+\\| (check|early|result|begin|barepmu) (\\S+) (?:\\d+ )?(\"[^\"]*\"|\\S+) (\\S+)"

/* What a log said, by "EXPERIMENT" and "EXPERIMENT CHECK". The values are outcomes: a pass is SURVIVED. */
struct verdicts {
	GHashTable *of;
	GPtrArray *checks, *bearing;
};

struct reading {
	struct verdicts *record;	/* for a healthy run */
	const struct verdicts *healthy; /* for any other */
	GPtrArray *missed;
	enum outcome outcome;
	bool in_experiment, ended;
	bool broke_off; /* barepmu had to boot again in the middle of an experiment */
};

GPtrArray *suite_command(const char *words)
{
	GPtrArray *argv = build_words("barepmu");

	strings_add_split(argv, words, " ");
	return argv;
}

static GPtrArray *command_for(const struct request *request)
{
	GPtrArray *argv = suite_command(EVERY_RUN);

	strings_addf(argv, "--target=sim:%s", request->machine->model);
	strings_addf(argv, "--cpus=%u", request->machine->cpus);
	if (*request->machine->settings)
		strings_addf(argv, "--set=%s", request->machine->settings);
	if (request->fault)
		strings_addf(argv, "--fault=%s", request->fault);
	if (request->part == LIKELY_PART)
		strings_add_split(argv, LIKELY, ",");
	if (request->part == OTHER_PART)
		strings_add(argv, "--skip=" LIKELY);
	if (request->experiments)
		strings_add_all(argv, request->experiments);
	/* QEMU boots the last kernel that it is given. */
	if (request->simulator) {
		strings_add_split(argv, "-- -kernel", " ");
		strings_add(argv, request->simulator);
	}
	return argv;
}

static enum outcome outcome_of(const char *status, const char *line)
{
	if (!strcmp(status, "error"))
		return strstr(line, "reason=\"hang") ? HUNG : ERRED;
	return !strcmp(status, "fail") ? FAILED : !strcmp(status, "warn") ? WARNED : SURVIVED;
}

static void weigh(struct reading *reading, const char *key, enum outcome outcome)
{
	GHashTable *known = reading->record ? reading->record->of : reading->healthy->of;
	enum outcome before = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
	GPtrArray *list = reading->record ? reading->record->checks : outcome > before ? reading->missed : NULL;

	if (list && strchr(key, ' ') && !strings_contain(list, key))
		strings_add(list, key);
	if (reading->record)
		g_hash_table_insert(known, g_strdup(key), GUINT_TO_POINTER(MAX(outcome, before)));
	if (outcome > before)
		reading->outcome = MAX(reading->outcome, outcome);
}

static void read_record(struct reading *reading, const GRegex *pattern, const char *line)
{
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(pattern, line, 0, &match))
		return;

	g_auto(GStrv) fields = g_match_info_fetch_all(match);
	const char *kind = fields[1], *experiment = fields[2];
	g_autofree char *check = g_strdup_printf("%s %s", experiment, fields[3]);

	if (!strcmp(kind, "barepmu")) {
		reading->ended = !strcmp(experiment, "end");
		reading->broke_off |= reading->in_experiment;
		reading->in_experiment = false;
	} else if (!strcmp(kind, "begin")) {
		reading->in_experiment = true;
		if (reading->record && strstr(line, " bears="))
			strings_add(reading->record->bearing, experiment);
	} else if (!strcmp(kind, "result")) {
		reading->in_experiment = false;
		weigh(reading, experiment, outcome_of(fields[3], line));
	} else {
		weigh(reading, check, outcome_of(fields[4], line));
	}
}

static void limit_cpu_time(void *unused)
{
	(void)unused;
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
}

static void run(const struct request *request, struct reading *reading)
{
	g_autoptr(GRegex) pattern = g_regex_new(RECORD, G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) argv = command_for(request);
	g_autoptr(GError) error = NULL;
	g_autofree char *line = NULL;
	bool stops_early = !request->experiments && !reading->record, stopped = false, endless = false;
	size_t room = 0;
	int output, status;
	struct rusage usage;
	GPid child;

	if (!g_spawn_async_with_pipes(NULL, strings_vector(argv), NULL,
				      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES,
				      limit_cpu_time, NULL, &child, NULL, &output, NULL, &error))
		errx(2, "%s", error->message);

	FILE *log = fdopen(output, "r");

	while (getline(&line, &room, log) > 0) {
		endless |= strstr(line, "QEMU was stopped") != NULL;
		if (stopped)
			continue;
		read_record(reading, pattern, line);
		if (stops_early && !reading->in_experiment && (reading->outcome >= WARNED || reading->broke_off))
			stopped = !kill(child, SIGTERM);
	}
	fclose(log);
	wait4(child, &status, 0, &usage);
	/* Linux holds the limit against sampled time, which may run ahead of this. */
	endless |= usage.ru_utime.tv_sec + usage.ru_stime.tv_sec >= CPU_SECONDS * 3 / 4;
	/* Status 2 is a refusal, as of a fault that this machine cannot have. */
	if (!stopped && WIFEXITED(status) && WEXITSTATUS(status) == 2 && !request->fault && !request->simulator)
		errx(2, "refused: %s", strings_join(argv, " "));
	if (stops_early && !stopped && WIFEXITED(status) && WEXITSTATUS(status) == 4)
		reading->outcome = NO_PMU;
	if (reading->broke_off || (!stopped && !reading->ended))
		reading->outcome = MAX(reading->outcome, endless ? HUNG : CRASHED);
}

static const struct verdicts *healthy_verdicts(const struct machine *machine, enum part_of_suite part)
{
	static struct verdicts all[MACHINES][PARTS_OF_SUITE];
	static GMutex locks[MACHINES];
	size_t index = (size_t)(machine - machines);
	struct verdicts *verdicts = &all[index][part];
	struct reading reading = {.record = verdicts};

	g_mutex_lock(&locks[index]);
	if (!verdicts->of) {
		*verdicts = (struct verdicts){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
					      strings_new(), strings_new()};
		run(&(struct request){.machine = machine, .part = part}, &reading);
		if (reading.outcome != SURVIVED && (reading.outcome != WARNED || !reading.ended))
			errx(2, "the healthy sim:%s %s does not pass", machine->model, machine->settings);
	}
	g_mutex_unlock(&locks[index]);
	return verdicts;
}

enum outcome suite_run(const struct request *request, GPtrArray *missed)
{
	struct reading reading = {.healthy = healthy_verdicts(request->machine, request->part), .missed = missed};

	run(request, &reading);
	return reading.outcome;
}

GPtrArray *suite_checks(const struct machine *machine)
{
	return healthy_verdicts(machine, WHOLE_SUITE)->checks;
}

bool suite_bears_on_trust(const struct machine *machine, const char *experiment)
{
	return strings_contain(healthy_verdicts(machine, WHOLE_SUITE)->bearing, experiment);
}
