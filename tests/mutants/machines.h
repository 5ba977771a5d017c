/* The machines on which a mutant is compared with the healthy model, and on which the suite then runs. */
#pragma once

#include <stdbool.h>

struct machine {
	const char *model;
	const char *settings; /* as for --set */
	unsigned cpus;
	bool is_amd;
	/* It has facilities or events that the default machines lack, so a mutant is tried here too. */
	bool promises_more;
};

#define MACHINES 12
/* sim:intel and sim:amd as they come are the first. */
#define DEFAULT_MACHINES 2

extern const struct machine machines[MACHINES];

/* How a mutant differs from the healthy model, in rising order. docs/faults.md defines them. */
enum difference {
	SAME,
	FOREIGN,
	SETTING,
	ADVERTISES_LESS,
	BROKEN,
	VISIBLE,
	DIFFERENCES
};
