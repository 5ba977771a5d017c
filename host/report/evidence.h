/* The record `evidence` of a check that missed, as numbers and as words. docs/log-format.md has its keys. */
#pragma once

#include "host/log/run.h"

/* Empty where there is none. */
const char *evidence_text(const struct check *check, const char *key);

/* NUMBER or NUMBER:VALUE */
struct operands {
	u64 number, value;
};

/* Reads the first item of a list of operands. */
bool operands_read(const char *item, struct operands *operands);
bool evidence_operands(const struct check *check, const char *key, struct operands *operands);
/* The instruction that faulted, or NULL. */
const char *evidence_refusal(const struct check *check, struct operands *operands);
/* The list of the items of a key with which the check held at least once. */
const char *evidence_held(struct arena *arena, const struct check *check, enum case_key key);
/* The items of a key with which the check never missed. */
struct texts evidence_spared(struct arena *arena, const struct check *check, enum case_key key);
struct texts case_items(struct arena *arena, const char *list);

/* "on pmc0 and pmc1", "with the event cycles" */
const char *cases_in_words(struct arena *arena, enum case_key key, struct texts items);
/* What was done to which registers in the case that is shown. It may be empty. */
const char *evidence_in_words(struct arena *arena, const struct run *run, const struct experiment *experiment,
			      const struct check *check);
/* "47:40, 3", or empty. */
const char *evidence_wrong_bits(struct arena *arena, const struct check *check);
