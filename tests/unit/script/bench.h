/* A machine for scripts that is only memory, and that writes down what it was told. */
#pragma once

#include "lib/script/module.h"
#include "lib/script/run.h"

/* Its MSRs from here up fault. Writing N to MSR_INTERRUPT raises N PMIs. */
#define MSR_ABSENT 0x1000
#define MSR_INTERRUPT 0xfff

struct bench {
	struct script_facts facts;
	u32 step_limit;
	struct script_program program;
	struct script_mistake mistake;
	struct script_measurement last_measurement;
	/* A line for each check and metric, and for an experiment that stopped. */
	char transcript[4096];
};

extern struct bench bench;

/* Each returns the transcript, or "LINE:COLUMN: MESSAGE" for a mistake. */
const char *run_module(const void *data, size_t size);
const char *run_text(const char *text);
/* The same for lines that follow "experiment e" on line 1. */
const char *run_lines(const char *pattern, ...) PRINTF_LIKE(1, 2);
