/* Plays a sequence on the calling CPU's PMU, beside the reference. */
#pragma once

#include "harness/explore/reference.h"

/* Each kind of mismatch is a check of its own. */
enum mismatch {
	MISMATCH_COUNT,
	MISMATCH_OVERFLOW_MISSING,
	MISMATCH_OVERFLOW_SPURIOUS,
	MISMATCH_REGISTER,
	MISMATCH_FAULT,
	MISMATCH_NONE,
};

#define PLAYED_WRITES_MAX 6

/* What a step came to, in registers. */
struct played_step {
	unsigned count;
	unsigned traits; /* of the steps up to this one */
	struct register_write writes[PLAYED_WRITES_MAX];
	struct expectation allowed; /* its mask is 0 unless a reading was judged */
};

struct replay {
	const struct sequence *sequence;
	enum mismatch mismatch;
	unsigned played; /* if there was a mismatch, it was in the last of these steps */
	unsigned traits;
	fault_code fault;
	u64 seen;
	unsigned judged[MISMATCH_NONE]; /* how often each kind was looked for, in all replays */
	struct played_step steps[SEQUENCE_STEPS_MAX];
};

/* Plays up to the first mismatch, and returns its kind. It finds the PMU as after a reset, and leaves it so. */
enum mismatch replay(struct trial *t, struct replay *r, const struct sequence *sequence);

/* Says in words what the last step should have given, and what it gave. Each text has `size` bytes. */
void replay_describe_mismatch(const struct replay *r, char *expected, char *observed, size_t size);
/* Logs the steps as the statements of a script that shows the mismatch, or says that it may not. */
void replay_log_script(struct trial *t, const struct replay *r, const char *check, enum status status,
		       const char *meaning, bool doubtful);
