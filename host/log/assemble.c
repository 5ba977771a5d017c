/* From the records of a boot to a run. */
#include <stdio.h>
#include <string.h>

#include "host/log/boot.h"
#include "host/log/cases.h"
#include "host/log/identity.h"
#include "host/log/match.h"
#include "host/log/metric.h"
#include "lib/text.h"

#define DAMAGE_NAMED_MAX 20
/* No experiment of the kernel's has more. */
#define EARLY_CHECKS_SEARCHED 256

struct assembly {
	struct run *run;
	struct experiment *open; /* it has no result yet */
	bool open_damaged;
	struct experiment early; /* holds its early checks */
	u32 sequence, digest;
	unsigned damage_count;
	size_t memory_limit;
};

PRINTF_LIKE(2, 3) static void name_damage(struct assembly *assembly, const char *pattern, ...)
{
	struct run *run = assembly->run;
	va_list arguments;

	run->damaged = assembly->open_damaged = true;
	if (++assembly->damage_count > DAMAGE_NAMED_MAX)
		return;
	va_start(arguments, pattern);
	const char *what = arena_print_list(&run->arena, pattern, arguments);
	va_end(arguments);
	if (run->experiments.count)
		run_say(run, &run->problems, "Damaged log: %s, %s %s.", what, assembly->open ? "in" : "after",
			run->experiments.items[run->experiments.count - 1].name);
	else
		run_say(run, &run->problems, "Damaged log: %s, before the first experiment.", what);
}

/* Of a check that never had its last record, the latest early one stands. */
static void keep_early_checks(struct assembly *assembly)
{
	for_each_match(pair, match_checks(&assembly->early, assembly->open))
		if (!pair->new)
			*list_add(&assembly->run->arena, &assembly->open->checks) = *(struct check *)pair->old;
}

static void close_with_error(struct assembly *assembly, const char *reason)
{
	if (assembly->open) {
		keep_early_checks(assembly);
		assembly->open->status = STATUS_ERROR;
		assembly->open->reason = reason;
	}
	assembly->open = NULL;
}

/* The experiment that a record names. Its begin record may have been lost. */
static struct experiment *experiment_of(struct assembly *assembly, const struct fields *fields)
{
	const char *name = fields_value(fields, 0);
	unsigned cpu;

	if (!*name || !read_count(fields_value(fields, 1), &cpu))
		return NULL;
	if (assembly->open && assembly->open->cpu == cpu && !strcmp(assembly->open->name, name))
		return assembly->open;
	close_with_error(assembly, "its result is missing from the log");
	assembly->early.checks.count = 0;
	assembly->open = list_add(&assembly->run->arena, &assembly->run->experiments);
	*assembly->open = (struct experiment){.name = name, .cpu = cpu, .reason = "", .bears = ""};
	return assembly->open;
}

static bool take_begin(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	assembly->open_damaged = false;
	experiment->bears = fields_key(fields, "bears");
	read_count(fields_key(fields, "n"), &assembly->run->begun);
	return true;
}

static bool read_check(struct arena *arena, struct check *check, const struct experiment *experiment,
		       const struct fields *fields)
{
	*check = (struct check){
		.name = fields_value(fields, 2),
		.expected = fields_key(fields, "expected"),
		.observed = fields_key(fields, "observed"),
		.meaning = fields_key(fields, "meaning"),
		.erratum = fields_key(fields, "erratum"),
		.bears = *fields_key(fields, "bears") ? fields_key(fields, "bears") : experiment->bears,
	};
	check->cases = cases_read(arena, fields);
	return status_from_name(fields_value(fields, 3), &check->status);
}

static bool take_check(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	struct check check;

	if (!read_check(&assembly->run->arena, &check, experiment, fields))
		return false;
	*list_add(&assembly->run->arena, &experiment->checks) = check;
	if (check.status > STATUS_PASS)
		experiment->status = status_worse(experiment->status, check.status);
	return true;
}

static bool take_early(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	struct check check, *known = NULL;

	if (!read_check(&assembly->run->arena, &check, experiment, fields))
		return false;
	/* A check comes twice if it warned before it failed. A script's only fail. */
	if (!check_is_of_script(&check) && assembly->early.checks.count <= EARLY_CHECKS_SEARCHED)
		for_each_item(earlier, assembly->early.checks)
			known = strcmp(earlier->name, check.name) ? known : earlier;
	*(known ? known : list_add(&assembly->run->arena, &assembly->early.checks)) = check;
	return true;
}

static bool take_evidence(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	struct check *check = experiment->checks.count ? &experiment->checks.items[experiment->checks.count - 1] : NULL;
	size_t size = fields->pair_count * sizeof(struct pair);

	if (check && !strcmp(check->name, fields_value(fields, 2)))
		check->evidence =
			memcpy(arena_allocate(&assembly->run->arena, size + sizeof(struct pair)), fields->pairs, size);
	return true;
}

static bool take_fact(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	*list_add(&assembly->run->arena, &experiment->facts) =
		(struct pair){fields_value(fields, 2), fields_value(fields, 3)};
	return true;
}

static bool take_statement(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	struct arena *arena = &assembly->run->arena;
	struct reproducer script = {.check = fields_value(fields, 2)};

	if (!status_from_name(fields_value(fields, 3), &script.status))
		return false;
	if (!experiment->reproducers.count || !strcmp(fields_key(fields, "line"), "1"))
		*list_add(arena, &experiment->reproducers) = script;
	*list_add(arena, &experiment->reproducers.items[experiment->reproducers.count - 1].statements) =
		(struct pair){fields_value(fields, 4), fields_key(fields, "why")};
	return true;
}

static bool take_metric(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	struct metric metric;

	if (!metric_read(&assembly->run->arena, &metric, experiment->name, fields))
		return false;
	*list_add(&assembly->run->arena, &experiment->metrics) = metric;
	return true;
}

static bool take_runs(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	/* Their own metric may be what was lost. */
	if (!experiment->metrics.count || assembly->open_damaged)
		return true;
	return metric_read_runs(&assembly->run->arena, &experiment->metrics.items[experiment->metrics.count - 1],
				fields);
}

static bool take_result(struct assembly *assembly, struct experiment *experiment, const struct fields *fields)
{
	enum status status;

	if (!status_from_name(fields_value(fields, 2), &status))
		return false;
	experiment->status = status_worse(experiment->status, status);
	experiment->reason = fields_key(fields, "reason");
	if (assembly->open_damaged)
		close_with_error(assembly, "some of its records are missing from the log");
	assembly->open = NULL;
	return true;
}

static const struct {
	const char *kind;
	bool (*take)(struct assembly *assembly, struct experiment *experiment, const struct fields *fields);
} experiment_records[] = {
	{"begin", take_begin},	       {"check", take_check},	    {"early", take_early},
	{"fact", take_fact},	       {"metric", take_metric},	    {"result", take_result},
	{"statement", take_statement}, {"evidence", take_evidence}, {"runs", take_runs},
};

static bool take_start(struct run *run, const struct fields *fields)
{
	unsigned format;

	run->boot_id = fields_key(fields, "boot");
	read_count(fields_key(fields, "resume"), &run->resume);
	if (!read_count(fields_key(fields, "format"), &format))
		return false;
	if (format > LOG_FORMAT)
		run_say(run, &run->refusals, "this log has format %u; it needs a newer barepmu than this one", format);
	return true;
}

static bool take_end(struct assembly *assembly, const struct fields *fields)
{
	struct run *run = assembly->run;
	char digest[CRC_DIGITS + 1];
	unsigned records;

	if (!read_count(fields_key(fields, "records"), &records) ||
	    !status_from_name(fields_key(fields, "verdict"), &run->verdict))
		return false;
	snprintf(digest, sizeof(digest), "%08x", assembly->digest);
	if (!run->damaged && (records != assembly->sequence + 1 || strcmp(digest, fields_key(fields, "digest")) != 0 ||
			      strcmp(run->boot_id, fields_key(fields, "boot")) != 0)) {
		run->damaged = true;
		run_say(run, &run->problems,
			"Damaged log: the end record does not match the records before it. "
			"They were edited, or come from more than one boot.");
	}
	return true;
}

static void take_crash(struct assembly *assembly, const struct fields *fields)
{
	const struct experiment *open = assembly->open;
	const char *at = fields_key(fields, "at"), *base = fields_key(fields, "base");
	struct crash crash = {open ? open->name : "", open ? open->cpu : 0, .image = fields_key(fields, "image")};

	if (text_to_number(at, strlen(at), &crash.address) && text_to_number(base, strlen(base), &crash.base))
		*list_add(&assembly->run->arena, &assembly->run->crashes) = crash;
}

/* False for a record of a known kind that lacks what that kind must have. */
static bool take_record(struct assembly *assembly, const struct fields *fields)
{
	struct run *run = assembly->run;

	for (size_t i = 0; i < ARRAY_SIZE(experiment_records); i++) {
		if (!strcmp(fields->kind, experiment_records[i].kind)) {
			struct experiment *experiment = experiment_of(assembly, fields);

			return experiment && experiment_records[i].take(assembly, experiment, fields);
		}
	}
	if (fields_are_boundary(fields, "start"))
		return take_start(run, fields);
	if (fields_are_boundary(fields, "end"))
		return take_end(assembly, fields);
	run->asks_reboot |= !strcmp(fields->kind, "reboot");
	if (!strcmp(fields->kind, "crash"))
		take_crash(assembly, fields);
	if (!strcmp(fields->kind, "note"))
		*list_add(&run->arena, &run->notes) = fields_value(fields, 0);
	if (!strcmp(fields->kind, "refused"))
		*list_add(&run->arena, &run->refusals) = fields_value(fields, 0);
	if (!strcmp(fields->kind, "machine"))
		for (size_t i = 0; i < fields->pair_count; i++)
			run_set_machine(run, fields->pairs[i].key, fields->pairs[i].value);
	return true;
}

/* Names the missing records from `first` on that share a fate, and returns the last of them. */
static u32 name_gap(struct assembly *assembly, const struct boot *boot, u32 first)
{
	bool broken = boot->slots[first].broken;
	const char *fate = broken ? "altered or cut" : "lost";
	u32 last = first;

	while (last + 1 < boot->length && !boot->slots[last + 1].body && boot->slots[last + 1].broken == broken)
		last++;
	if (first == last)
		name_damage(assembly, "record %u is %s", first, fate);
	else
		name_damage(assembly, "records %u to %u are %s", first, last, fate);
	return last;
}

static void take_records(struct assembly *assembly, struct boot *boot)
{
	char digits[CRC_DIGITS + 1];
	struct fields fields;

	for (u32 i = 0; i < boot->length; i++) {
		if (assembly->run->arena.size > assembly->memory_limit) {
			boot->too_large = true;
			return;
		}
		if (!boot->slots[i].body) {
			i = name_gap(assembly, boot, i);
			continue;
		}
		assembly->sequence = i;
		fields_split(&fields, boot->slots[i].body);
		if (!take_record(assembly, &fields))
			name_damage(assembly, "record %u is malformed", i);
		snprintf(digits, sizeof(digits), "%08x", boot->slots[i].crc);
		assembly->digest = crc_of(assembly->digest, digits, CRC_DIGITS);
	}
	if (!boot->end && boot->length < boot->room && boot->slots[boot->length].broken)
		name_gap(assembly, boot, boot->length);
}

struct run *boot_to_run(struct boot *boot, const char *stop_reason, size_t memory_limit)
{
	struct run *run = run_new();
	struct assembly assembly = {.run = run, .memory_limit = memory_limit};

	arena_adopt(&run->arena, &boot->arena);
	take_records(&assembly, boot);
	run_review_identity(run);
	if (assembly.damage_count > DAMAGE_NAMED_MAX)
		run_say(run, &run->problems, "Damaged log: %u more places.", assembly.damage_count - DAMAGE_NAMED_MAX);
	if (boot->too_large) {
		run->damaged = true;
		run_say(run, &run->problems, "The run is too large: it was read only up to record %u.",
			assembly.sequence);
	}
	if (boot->mended)
		run_say(run, &run->notices, "took other text out of %u record%s; the CRC confirms the repair",
			boot->mended, plural(boot->mended));
	run->ended = boot->end;
	if (run->ended) {
		close_with_error(&assembly, "its result is missing from the log");
	} else {
		run->stopped_in = assembly.open ? assembly.open->name : "";
		run->stop_reason = arena_printable(&run->arena, stop_reason ? stop_reason : "");
		close_with_error(&assembly, arena_join(&run->arena, "the machine stopped while it was running", ": ",
						       run->stop_reason));
	}
	boot_free(boot);
	return run;
}
