/* What the machine is, and what its PMU offers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/compare/parts.h"
#include "host/support/strings.h"
#include "lib/text.h"

static bool is_alike(const struct run *old, const struct run *new, const char *key)
{
	return !strcmp(run_machine(old, key), run_machine(new, key));
}

static bool is_series_or_default(const char *kernel)
{
	return text_has_pattern(kernel, "^([0-9.]*|latest)$");
}

bool machines_differ_in(const struct run *old, const struct run *new, const char *key)
{
	const char *before = run_machine(old, key), *after = run_machine(new, key);

	if (!strcmp(before, after) || !strcmp(key, "host.repeat") || !strcmp(key, "date"))
		return false;
	/* The clock's rate is measured, so it differs a little at each boot. */
	if (!strcmp(key, "ticks-per-second"))
		return !(fabs(strtod(after, NULL) - strtod(before, NULL)) < strtod(before, NULL) / 100);
	/* Where the host's QEMU or Linux came from is news only if it tells two builds of one version apart. */
	if (!strcmp(key, "host.qemu-from"))
		return is_alike(old, new, "host.qemu");
	if (!strcmp(key, "host.kernel-from"))
		return is_alike(old, new, "host.kernel") &&
		       !(is_series_or_default(before) && is_series_or_default(after));
	return true;
}

static bool is_loss(const char *key, const char *before, const char *after)
{
	static const char *const amounts[] = {"pmu-version", "general-counters", "fixed-counters", "counter-width",
					      NULL};

	return g_strv_contains(amounts, key) && *after && strtod(after, NULL) < strtod(before, NULL);
}

static void compare_key(struct comparison *comparison, const char *key)
{
	const char *before = run_machine(comparison->old, key), *after = run_machine(comparison->new, key);

	if (!machines_differ_in(comparison->old, comparison->new, key))
		return;
	comparison_add(comparison, (struct change){text_after(key, "host.") ? CHANGE_SETTING : CHANGE_IDENTITY,
						   is_loss(key, before, after) ? EFFECT_WORSE : EFFECT_NEUTRAL, key,
						   *before ? before : ABSENT, *after ? after : ABSENT, .detail = ""});
}

void compare_machines(struct comparison *comparison)
{
	for_each_item(pair, comparison->new->machine)
		compare_key(comparison, pair->key);
	for_each_item(pair, comparison->old->machine)
		if (!*run_machine(comparison->new, pair->key))
			compare_key(comparison, pair->key);
}

/* The first word of one list that the other lacks, or NULL. */
static const char *word_beyond(struct arena *arena, const char *words, const char *others)
{
	g_autoptr(GPtrArray) ours = strings_split(words, " ");
	g_autoptr(GPtrArray) theirs = strings_split(others, " ");

	for_each_string(word, ours)
		if (!strings_contain(theirs, word))
			return arena_print(arena, "%s", word);
	return NULL;
}

void compare_features(const struct subject *subject)
{
	static const char *const lists[] = {"events", "capabilities"};
	struct arena *arena = subject->comparison->arena;

	for (size_t i = 0; i < ARRAY_SIZE(lists) && !strcmp(subject->new->name, "info.pmu"); i++) {
		const char *before = experiment_fact(subject->old, lists[i]),
			   *after = experiment_fact(subject->new, lists[i]);
		const char *lost = word_beyond(arena, before, after);

		if (lost || word_beyond(arena, after, before))
			comparison_add(subject->comparison,
				       (struct change){CHANGE_IDENTITY, lost ? EFFECT_WORSE : EFFECT_NEUTRAL,
						       arena_print(arena, "%s %s", subject->label, lists[i]), before,
						       after,
						       .detail = lost ? arena_print(arena, "%s is lost", lost) : NULL});
	}
}

const char *runs_mismatch(struct arena *arena, const struct run *old, const struct run *new)
{
	static const char *const keys[] = {"pmu", "environment"};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *before = run_machine(old, keys[i]), *after = run_machine(new, keys[i]);

		/* A run that lost its machine record is damaged, not different. */
		if (*before && *after && strcmp(before, after) != 0)
			return arena_print(arena, "a different %s: %s before, %s now", i ? keys[i] : "PMU", before,
					   after);
	}
	return NULL;
}
