/* Runs experiments on a mutant or under a planted fault, and holds the log against the healthy machine's. */
#pragma once

#include "host/support/strings.h"
#include "tests/mutants/machines.h"

/* In rising order: a run is known by the highest that it had. */
enum outcome {
	SURVIVED,
	CRASHED, /* the log broke off: the simulator stopped, or the guest shut down */
	HUNG,
	ERRED,
	WARNED,
	FAILED,
	NO_PMU, /* the report says that there is none */
	OUTCOMES
};

/* A quarter of the default suite's time goes to experiments that catch nearly all mutants. */
enum part_of_suite {
	WHOLE_SUITE,
	LIKELY_PART,
	OTHER_PART,
	PARTS_OF_SUITE
};

struct request {
	const struct machine *machine;
	const char *simulator, *fault; /* either may be NULL */
	/* If NULL, `part` runs, up to the first experiment with a new failure or warning. */
	GPtrArray *experiments;
	enum part_of_suite part;
};

/* Adds "EXPERIMENT CHECK" to `missed` for each check that came out worse than on the healthy machine. */
enum outcome suite_run(const struct request *request, GPtrArray *missed);

/* Returns "EXPERIMENT CHECK" for each check of the healthy machine's default run. */
GPtrArray *suite_checks(const struct machine *machine);
/* Returns whether that run counted this experiment towards "can be trusted". */
bool suite_bears_on_trust(const struct machine *machine, const char *experiment);

/* Returns the start of a command line: the path of barepmu, and these words. */
GPtrArray *suite_command(const char *words);
