/* Moves the guest to another QEMU, for the experiments and the scripts that ask for it. */
#pragma once

#include "harness/trial.h"

/* Returns whether the host will migrate the guest on request. If not, it skips the experiment. */
bool host_migrates(struct trial *t);
/* Asks for a migration and waits for it. If none comes, that is the experiment's error, and it returns false. */
bool migrate(struct trial *t);
