/* Child processes. None outlives barepmu (host/support/cleanup.h). */
#pragma once

#include <sys/types.h>

#include "lib/types.h"

enum process_flags {
	PROCESS_PIPE_OUTPUT = 1, /* standard output comes through `output`; otherwise it is ours */
	PROCESS_PIPE_ERRORS = 2, /* standard error comes through `errors`; otherwise it is ours */
	PROCESS_MERGE = 4,	 /* standard error goes where standard output does */
	PROCESS_PIPE_INPUT = 8,	 /* standard input is fed from `input`; otherwise it is empty */
	PROCESS_TERMINAL = 16,	 /* stays in our process group, and has our standard input unless that is piped */
};

struct process {
	pid_t pid;
	int input, output, errors; /* -1 unless piped */
};

/* Looks for argv[0] in PATH. Complains and returns false if it cannot be run. */
bool process_start(struct process *process, char *const argv[], unsigned flags);
/*
 * Gives the child `patience_ms` to end, stops it if it has not, and closes the pipes. Returns its exit status, or 128
 * plus the signal that ended it.
 */
int process_finish(struct process *process, u64 patience_ms);

/*
 * Runs a tool to its end and returns the same, or -1 after a complaint if it could not be run or took longer than
 * `seconds`. What it printed, on either stream, is stored in *printed, for the caller to free.
 */
int process_run(char *const argv[], unsigned seconds, char **printed);

/* A connected pair, of which only the second is inherited. Complains and returns false if it cannot be made. */
bool socket_for_child(int ends[2]);

/* Whether PATH has this program or, for a name with a slash, whether it can be run. */
bool program_exists(const char *name);

/* A clock for time limits. */
u64 now_ms(void);
/* What is left until a time on that clock, as poll() takes it. */
int ms_until(u64 deadline);
