#include "host/report/expect.h"

#include <string.h>

#include "host/command.h"
#include "host/log/asked.h"
#include "host/run/private.h"
#include "host/support/files.h"
#include "lib/text.h"

#define FILE_LIMIT (1 << 20)
#define GLOB_PATTERN "^([\\w.*?+/=-]++|\\[[!^]?[\\w.-]+\\])++\\z"

static bool read_line(struct expectations *expectations, const char *path, unsigned number, char *line)
{
	struct arena *arena = &expectations->arena;
	const char *globs = strsep(&line, "#"), *reason = line ? g_strstrip(line) : "";
	g_autoptr(GPtrArray) words = strings_split(globs, " \t");

	for (unsigned i = 0; i < words->len; i++) {
		if (i < 2 && text_has_pattern(words->pdata[i], GLOB_PATTERN))
			continue;
		complain("%s:%u: '%.60s' is %s. Write line %u as EXPERIMENT-GLOB [CHECK-GLOB] [# reason].", path,
			 number, (char *)words->pdata[i], i < 2 ? "no name or glob" : "a third word before any #",
			 number);
		return false;
	}
	if (!words->len)
		return true;
	const char *place = arena_print(arena, "line %u of %s", number, arena_readable(arena, public_name(path)));

	*list_add(arena, &expectations->entries) = (struct expectation){
		.experiment = arena_print(arena, "%s", (char *)words->pdata[0]),
		.check = words->len > 1 ? arena_print(arena, "%s", (char *)words->pdata[1]) : NULL,
		.reason = *reason ? arena_readable(arena, g_strdelimit((char *)reason, "\t", ' ')) : place,
		.entry = arena_print(arena, "%s (%s)", arena_keep(arena, strings_join(words, " ")), place),
	};
	return true;
}

bool expectations_read(struct expectations *expectations, const char *path)
{
	g_autofree char *text = read_text(path, FILE_LIMIT);
	char *rest = text;

	for (unsigned number = 1; rest; number++)
		if (!read_line(expectations, path, number, strsep(&rest, "\n")))
			return false;
	return text;
}

/* What a run shows of an entry. Of all that it matches, the last of these counts. */
enum outcome {
	MATCHES_NOTHING,
	NOT_TRIED,
	MATCHES_NO_CHECK,
	NO_LONGER_FAILS,
	MAY_STILL_FAIL,
};

/* The items of a list_by_name() that may match. No glob at all matches everything. */
static const GSList *candidates(GHashTable *by_name, const char *glob)
{
	return g_hash_table_lookup(by_name, !glob || strpbrk(glob, "*?[") ? EVERY_NAME : glob);
}

static bool is_excusable(const struct expectations *expectations, enum status status)
{
	return status >= expectations->least_check && status != STATUS_ERROR;
}

/* Gives the entry's reason to the checks that have none yet, and if it names no check, to the experiment as a whole. */
static enum outcome excuse(const struct expectations *expectations, const struct expectation *entry,
			   struct experiment *experiment, GHashTable *checks)
{
	bool may_fail =
		experiment->status == STATUS_ERROR || (!entry->check && is_excusable(expectations, experiment->status));
	/* Some checks are logged only when they miss. */
	enum outcome outcome = experiment->status < expectations->least_experiment ? NO_LONGER_FAILS : MATCHES_NO_CHECK;

	if (!entry->check && !experiment->known)
		experiment->known = entry->reason;
	for (const GSList *each = candidates(checks, entry->check); each; each = each->next) {
		struct check *check = each->data;

		if (entry->check && !text_matches(check->name, entry->check))
			continue;
		if (is_excusable(expectations, check->status) && !check->known)
			check->known = entry->reason;
		may_fail |= is_excusable(expectations, check->status);
		outcome = entry->check && check->status == STATUS_SKIP ? NOT_TRIED : NO_LONGER_FAILS;
	}
	return may_fail ? MAY_STILL_FAIL : experiment->status == STATUS_SKIP ? NOT_TRIED : outcome;
}

/* An experiment is excused if all its checks that count are. An outcome that rests on no check keeps its own reason. */
static const char *reason_for(const struct expectations *expectations, const struct experiment *experiment)
{
	const char *reason = NULL;

	if (experiment->status < expectations->least_experiment || experiment->status == STATUS_ERROR)
		return NULL;
	for_each_item(check, experiment->checks) {
		if (!check->known && check->status >= expectations->least_experiment)
			return NULL;
		if (!reason && check->status == experiment->status)
			reason = check->known;
	}
	return reason ? reason : experiment->known;
}

void expectations_apply(const struct expectations *expectations, struct run *run)
{
	static const char *const findings[MAY_STILL_FAIL + 1] = {
		[MATCHES_NOTHING] = "matches no experiment of this run",
		[MATCHES_NO_CHECK] = "matches no check of that experiment",
		[NO_LONGER_FAILS] = "no longer fails",
	};

	if (!expectations->entries.count)
		return;
	g_autoptr(GHashTable) experiments = list_by_name(run->experiments);
	g_autoptr(GHashTable) checks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	const bool whole = !run_is_partial(run);

	run->unmet.count = 0;
	for_each_item(experiment, run->experiments)
		g_hash_table_insert(checks, experiment, list_by_name(experiment->checks));
	for_each_item(entry, expectations->entries) {
		enum outcome best = MATCHES_NOTHING;

		for (const GSList *each = candidates(experiments, entry->experiment); each; each = each->next) {
			struct experiment *experiment = each->data;

			if (!text_matches(experiment->name, entry->experiment))
				continue;
			enum outcome outcome =
				excuse(expectations, entry, experiment, g_hash_table_lookup(checks, experiment));

			best = MAX(best, outcome);
		}
		if (findings[best] && run_is_complete(run) && (best != MATCHES_NOTHING || whole))
			*list_add(&run->arena, &run->unmet) = (struct pair){entry->entry, findings[best]};
	}
	for_each_item(experiment, run->experiments)
		experiment->known = reason_for(expectations, experiment);
}
