/* A barepmu that runs where it was built uses nothing that is older than its sources. */
#pragma once

#include "lib/types.h"

/*
 * Whether this program, and this file that ships with it, are what `make` would leave. Complains if not. True where
 * there are no sources, as in an installed barepmu.
 */
bool build_is_current(const char *name);
/* A file of the checkout that this program was built in, or NULL once it is installed. The caller frees it. */
char *checkout_path(const char *name);
