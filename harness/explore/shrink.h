/* Cuts a sequence down to the steps that its mismatch needs. Both functions play it many times, with `r`. */
#pragma once

#include "harness/explore/replay.h"

/* Drops or simplifies each step in turn, for as long as the mismatch stays. */
void shrink(struct trial *t, struct replay *r, struct sequence *sequence, enum mismatch kind);
/*
 * A script is slower than a replay, and has no pause or replay before it. This reworks a sequence that was shrunk from
 * `whole` until its mismatch depends on none of that, and returns whether it succeeded.
 */
bool fit_for_script(struct trial *t, struct replay *r, struct sequence *sequence, enum mismatch kind,
		    const struct sequence *whole);
