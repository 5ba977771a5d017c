/*
 * A whole run under every fault would take many minutes. So each fault gets only experiments that still have an unseen
 * check, and the likeliest come first: those that `also_trips` gives it, then its own, and only then the rest.
 */
#include "tests/mutants/checks.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

#include "tests/mutants/build.h"
#include "tests/mutants/suite.h"

/* It tests barepmu's own instruments, which no PMU can break. */
#define SELF_TEST "info.self-test"

/* This only saves time: the last round would find the same. */
static const struct {
	const char *fault, *experiments;
} also_trips[] = {
	{"dead-counter", "count.events count.together count.gates count.interrupts count.long count.qualifiers "
			 "count.replay count.rings count.trapped count.far count.lock-speculation count.selector-bits "
			 "register.write-running shrink.reads overflow.wrap overflow.conserve overflow.freeze "
			 "explore.sequences virtual.extend virtual.poll"},
	{"counts-nothing", "cost.clock cost.read cost.write cost.handler cost.interrupt cost.unmask overflow.skid "
			   "virtual.tasks virtual.coincide count.gates watchdog.lockup"},
	{"early-interrupt", "overflow.bystanders overflow.idle overflow.edges overflow.points count.combined "
			    "explore.sequences"},
	{"early-overflow", "overflow.delivery overflow.periods overflow.reload"},
	{"vector-sticks", "overflow.delivery overflow.periods overflow.reload"},
	{"doubled-interrupt", "overflow.points overflow.sustained"},
	{"no-write-faults", "explore.sequences register.width"},
	{"lost-interrupt", "explore.sequences"},
	{"select-bit-stuck", "explore.sequences"},
	{"fixed-rings-swapped", "count.classes"},
	{"edge-ignored", "count.qualifiers"},
	{"amd-vmrun-overcount", "count.trapped"},
	{"interrupt-adds-conditional", "overflow.conserve"},
	{"x86-interrupt-overcount", "overflow.conserve"},
	{"mask-ignored", "overflow.delivery"},
	{"harmless-bits-refused", "overflow.freeze"},
	{"xen-zero-interrupts-for-ever", "overflow.handlers"},
	{"wrong-width", "overflow.wrap explore.sequences"},
	{"host-record-lands", "pebs.buffer"},
	{"advertised-counter-missing", "register.rdpmc"},
};

enum round {
	HINTED,
	OWN,
	REST,
	ROUNDS
};

struct subject {
	const struct machine *machine;
	const char *fault;
	GPtrArray *likely[REST], *tried; /* experiments */
	bool repeats;			 /* the first machine has this fault too */
};

static GMutex lock;
static GPtrArray *unseen;

static char *experiment_of(const char *check)
{
	return g_strndup(check, strcspn(check, " "));
}

static void see(GPtrArray *missed)
{
	unsigned index;

	for_each_string(check, missed)
		if (g_ptr_array_find_with_equal_func(unseen, check, g_str_equal, &index))
			g_ptr_array_remove_index(unseen, index);
}

static bool has_check(GPtrArray *checks, const char *experiment)
{
	for_each_string(check, checks)
		if (g_str_has_prefix(check, experiment) && check[strlen(experiment)] == ' ')
			return true;
	return false;
}

static GPtrArray *hints_for(const char *fault)
{
	for (size_t i = 0; i < G_N_ELEMENTS(also_trips); i++)
		if (!strcmp(also_trips[i].fault, fault))
			return strings_split(also_trips[i].experiments, " ");
	return strings_new();
}

/* A fault whose own experiment the default run skips needs more CPUs or a migration, and does nothing without. */
static void add_faults(GPtrArray *subjects, const struct machine *machine)
{
	g_autoptr(GRegex) pattern =
		g_regex_new("^(\\S+) .* \\[(\\S+) \\w+ on ", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) argv = suite_command("list faults");
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *list = NULL;

	strings_addf(argv, "--target=sim:%s", machine->model);
	if (!succeeds(argv, &list))
		errx(2, "barepmu cannot list the faults of sim:%s", machine->model);
	for (g_regex_match(pattern, list, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
		char *fault = g_match_info_fetch(match, 1), *experiment = g_match_info_fetch(match, 2);
		struct subject subject = {
			machine, fault, {hints_for(fault), strings_split(experiment, " ")}, strings_new(), false};

		for (unsigned i = 0; i < subjects->len; i++)
			subject.repeats |= !strcmp(((struct subject *)subjects->pdata[i])->fault, fault);
		if (has_check(suite_checks(machine), experiment))
			g_ptr_array_add(subjects, g_memdup2(&subject, sizeof(subject)));
	}
}

static GPtrArray *experiments_to_try(const struct subject *subject, enum round round)
{
	GPtrArray *experiments = strings_new();

	for_each_string(check, unseen) {
		g_autofree char *experiment = experiment_of(check);
		bool wanted = (round == REST || strings_contain(subject->likely[round], experiment)) &&
			      (!subject->repeats || !strings_contain(suite_checks(machines), check));

		if (wanted && strings_contain(suite_checks(subject->machine), check) &&
		    !strings_contain(experiments, experiment) && !strings_contain(subject->tried, experiment))
			strings_add(experiments, experiment);
	}
	return experiments;
}

static void try_subject(void *data, void *round)
{
	struct subject *subject = data;

	g_mutex_lock(&lock);

	g_autoptr(GPtrArray) experiments = experiments_to_try(subject, GPOINTER_TO_UINT(round)), missed = strings_new();

	g_mutex_unlock(&lock);
	if (!experiments->len)
		return;
	suite_run(&(struct request){subject->machine, NULL, subject->fault, experiments, WHOLE_SUITE}, missed);
	strings_add_all(subject->tried, experiments);
	g_mutex_lock(&lock);
	see(missed);
	g_mutex_unlock(&lock);
}

static void try_all(GPtrArray *subjects, enum round round, int jobs)
{
	GThreadPool *pool = g_thread_pool_new(try_subject, GUINT_TO_POINTER(round), jobs, true, NULL);

	if (round == REST)
		for_each_string(check, unseen)
			printf("trying every fault on %s\n", check);
	for (unsigned i = 0; i < subjects->len; i++)
		g_thread_pool_push(pool, subjects->pdata[i], NULL);
	g_thread_pool_free(pool, false, true);
}

static bool counts_towards_trust(const char *experiment)
{
	return suite_bears_on_trust(&machines[0], experiment) || suite_bears_on_trust(&machines[1], experiment);
}

static void gather_checks(void)
{
	unseen = strings_new();
	for (const struct machine *machine = machines; machine < machines + DEFAULT_MACHINES; machine++) {
		for_each_string(check, suite_checks(machine)) {
			bool excused = g_str_has_prefix(check, SELF_TEST " ") && !counts_towards_trust(SELF_TEST);

			if (!excused && !strings_contain(unseen, check))
				strings_add(unseen, check);
		}
	}
}

unsigned list_unseen_checks(int jobs)
{
	g_autoptr(GPtrArray) subjects = g_ptr_array_new();

	gather_checks();

	unsigned all = unseen->len;

	for (unsigned i = 0; i < DEFAULT_MACHINES; i++)
		add_faults(subjects, &machines[i]);
	for (enum round round = 0; round < ROUNDS; round++)
		try_all(subjects, round, jobs);
	for_each_string(check, unseen) {
		g_autofree char *experiment = experiment_of(check);

		printf("never missed: %s%s\n", check,
		       counts_towards_trust(experiment) ? " (counts towards trust)" : "");
	}
	printf("%u of %u checks never missed\n", unseen->len, all);
	return unseen->len;
}
