/* Which processors each of libpfm4's tables describes, so that an event never counts where its code means another. */
#pragma once

#include "host/support/strings.h"

struct table {
	const char *name; /* a glob */
	const char *pmu;
	const char *models; /* globs for FAMILY_MODEL in hexadecimal, between spaces */
};

/* NULL if it is no core PMU's that barepmu knows. */
const struct table *table_find(const char *name);
/* A NULL `pmu` is any. */
bool table_fits_pmu(const char *name, const char *pmu);

/* These two take a known table. The caller frees the keys, which are for `event` links (lib/script/module.h). */
GPtrArray *table_keys(const char *name);
bool table_fits_cpu(const char *name, const char *pmu, u64 family, u64 model);

/* A name for the table's family that fits every member, if `code` means the same on them all; else NULL. */
const char *table_common(const char *table, u64 code);
