/* The sentence under a finding's title: what its failing cases share, and the passing ones do not. */
#include "host/report/miss.h"

static const char *missed_in_words(struct arena *arena, const struct miss *miss, enum case_key key)
{
	return cases_in_words(arena, key, case_items(arena, missed(miss, key)));
}

static bool narrows(struct arena *arena, const struct miss *miss, enum case_key key)
{
	return *missed(miss, key) && evidence_spared(arena, miss->check, key).count;
}

static const char *narrow_by(struct arena *arena, const struct cause *cause, enum case_key key)
{
	const struct miss *lead = cause->misses.items;
	size_t within = 0, naming = 0;

	for_each_item(miss, cause->misses) {
		naming += *missed(miss, key) != 0;
		within += *missed(miss, key) && is_within(missed(miss, key), missed(lead, key));
	}
	const bool or_unnamed = key == CASE_COUNTERS && within == naming && within < cause->misses.count;
	const char *scope = arena_print(arena, "In the check '%s', every", lead->check->name);

	if (within == cause->misses.count || or_unnamed)
		scope = "Every";
	else if (within > 1)
		scope = arena_print(arena, "In %zu of these %zu checks, every", within, cause->misses.count);
	return arena_print(arena, "%s failing case is %s%s. The cases %s pass.", scope,
			   missed_in_words(arena, lead, key), or_unnamed ? ", or names no counter" : "",
			   cases_in_words(arena, key, evidence_spared(arena, lead->check, key)));
}

/*
 * Says by which key the lead's passing cases differ from its failing ones. One that parts them cleanly is enough.
 * Otherwise any may be chance, as when only one counter runs some workload, and so a second is named too.
 */
static const char *narrow(struct arena *arena, const struct cause *cause)
{
	/* A list of values says least. */
	static const enum case_key order[] = {CASE_COUNTERS, CASE_REGISTERS, CASE_EVENTS,
					      CASE_ACCESSES, CASE_WORKLOADS, CASE_VALUES};
	const struct miss *lead = cause->misses.items;
	const enum case_key *keys[ARRAY_SIZE(order)];
	size_t count = 0;

	for (const enum case_key *key = order; key < order + ARRAY_SIZE(order); key++) {
		if (!narrows(arena, lead, *key) || (count && *key == CASE_VALUES))
			continue;
		if (!items_in(missed(lead, *key), evidence_held(arena, lead->check, *key)))
			return narrow_by(arena, cause, *key);
		keys[count++] = key;
	}
	if (count < 2)
		return count ? narrow_by(arena, cause, *keys[0]) : "";
	return arena_print(
		arena, misses_once(lead) ? "%s The one miss of '%s' is %s." : "%s The check '%s' also misses only %s.",
		narrow_by(arena, cause, *keys[0]), lead->check->name, missed_in_words(arena, lead, *keys[count - 1]));
}

static bool passes(const struct run *run, const struct experiment *beside, const char *name)
{
	const struct experiment *experiment = run_find(run, name, beside->cpu);

	return experiment && experiment->status == STATUS_PASS;
}

static bool no_counter_counts(const struct check *advances)
{
	const struct cases tally = cases_tally(advances);

	return advances->status == STATUS_FAIL && tally.missed == tally.total;
}

static bool has_passed(const struct experiment *experiment, const char *name)
{
	const struct check *check = experiment_check(experiment, name);

	return check && check->status == STATUS_PASS;
}

/* In overflow.delivery, a case by NMI names its event and no access. One by vector names only its access. */
static const char *delivery_pattern(const struct miss *lead)
{
	const struct check *check = lead->check;
	const char *events = missed(lead, CASE_EVENTS), *accesses = missed(lead, CASE_ACCESSES);
	const bool counts = !strcmp(check->name, "one-interrupt");

	if (counts ? !*accesses && *evidence_text(check, "held-accesses") && items_in("instructions", events)
		   : !strcmp(check->name, "by-nmi") && has_passed(lead->experiment, "by-vector"))
		return "It fails only when the interrupt is delivered as an NMI: by a vector, it works. ";
	if (counts ? *accesses && !*events && *evidence_text(check, "held-events")
		   : !strcmp(check->name, "by-vector") && has_passed(lead->experiment, "by-nmi"))
		return "It fails only when the interrupt is delivered by a vector: as an NMI, it works. ";
	return "";
}

const char *cause_pattern(const struct report *report, const struct cause *cause)
{
	const struct miss *lead = cause->misses.items;
	const struct experiment *experiment = lead->experiment,
				*exact = run_find(report->run, "count.exact", experiment->cpu);
	const struct check *advances = exact ? experiment_check(exact, "advances") : NULL;
	const char *opening = "";
	struct operands operands;

	for_each_item(miss, cause->misses) {
		if (advances && miss->check == advances && no_counter_counts(advances))
			return "Counters are advertised, but no counter counts.";
		if (hit_by_chance(lead, miss))
			opening = "It fails now and then: once here, and in the long series of count.toggles. ";
	}
	if (is_refusal(lead->check) && cause->experiments.count > 1)
		return evidence_refusal(lead->check, &operands)
			       ? "Each of them ends in a fault on the same kind of access."
			       : "Each of them ends in a fault.";
	if (!strcmp(experiment->name, "overflow.delivery"))
		opening = delivery_pattern(lead);
	if (!strcmp(experiment->name, "overflow.sustained") && passes(report->run, experiment, "overflow.delivery"))
		opening = "It fails now and then, among many overflows: single ones work (overflow.delivery). ";
	if ((!strcmp(experiment->name, "count.toggles") || !strcmp(experiment->name, "count.long")) &&
	    passes(report->run, experiment, "count.exact"))
		opening = "It fails now and then, in a long series: short counts are exact (count.exact). ";
	const struct cases tally = cases_tally(lead->check);
	const char *narrowed = narrow(report->arena, cause);

	if (!*opening && !*narrowed && lead->check->evidence && tally.total > 1 && tally.missed == tally.total)
		narrowed = arena_print(report->arena, "The check '%s' misses in all of its %lld cases.",
				       lead->check->name, tally.total);
	return g_strchomp(arena_print(report->arena, "%s%s", opening, narrowed));
}
