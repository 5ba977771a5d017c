/* The text of --append, checked on the host, since the kernel can refuse it only after a boot. */
#pragma once

#include "host/target/catalog.h"
#include "host/target/selection.h"

/*
 * Splits each text as the kernel does, into selection->appended. Complains and returns false if the catalog's kernel
 * would not take a word, or if a run= would set the selection aside.
 */
bool kernel_options_check(struct selection *selection, GPtrArray *texts, const struct catalog *catalog);
/* The words as the kernel reads them. The caller frees it. */
char *kernel_options_join(GPtrArray *words);
