#include "host/report/miss.h"

/* Each takes a pass over all the misses, and a log may hold any number. */
#define CAUSES_MAX 64

/* Other experiments rely on what these test, the most basic first. */
static const struct foundation {
	const char *experiment, *check;
	bool of_overflows; /* the register and count experiments do without it */
} foundations[] = {
	{"register.read-back", .check = "*"},
	{"register.width", .check = "[fs]*"},
	{"count.exact", .check = "advances"},
	{"count.exact", .check = "*"},
	{"register.write-running", .check = "*"},
	{"count.rings", .check = "*"},
	{"count.gates", .check = "*"},
	{"register.routes", .check = "*"},
	{"count.qualifiers", .check = "*"},
	{"count.trapped", .check = "*"},
	{"shrink.reads", .check = "*"},
	{"overflow.wrap", .check = "*"},
	{"overflow.status", .check = "set"},
	{"register.status", .check = "*"},
	{"overflow.status", .check = "*"},
	{"overflow.alert", .check = "*", true},
	{"overflow.delivery", .check = "*"},
	{"overflow.periods", .check = "*", true},
	{"overflow.mask", .check = "*", true},
	{"overflow.reload", .check = "*", true},
	{"overflow.sustained", .check = "*", true},
	{"count.toggles", .check = "*"},
};

/* These judge only which accesses fault, and so rely on nothing. */
static const char *const independent[] = {"register.reserved", "register.absent", "register.cpuid", "script.*"};

NAMED_LIST(misses, struct miss);

/* A cause while it gathers its misses. */
struct gathering {
	const struct report *report;
	struct cause *cause;
	const struct miss *lead;
	const char *counters;	 /* to which the cases that passed confine the lead, or empty */
	GHashTable *lead_checks; /* those of the lead's experiment, by name */
	GHashTable *experiments; /* those that have a miss in the cause */
};

/* The costs and the search use much of the PMU at once, so they say least about a cause. */
unsigned miss_rank(const struct experiment *experiment, const struct check *check)
{
	const unsigned count = ARRAY_SIZE(foundations);

	for (unsigned i = 0; check && !is_refusal(check) && i < count; i++)
		if (!strcmp(foundations[i].experiment, experiment->name) &&
		    text_matches(check->name, foundations[i].check))
			return i;
	return count + (text_matches(experiment->name, "cost.*") || text_matches(experiment->name, "explore.*"));
}

static bool same_refusal(const struct check *a, const struct check *b)
{
	struct operands first, second;
	const char *instruction = evidence_refusal(a, &first);

	return instruction == evidence_refusal(b, &second) &&
	       (!instruction || first.number == second.number || !strcmp(instruction, "rdpmc"));
}

static bool is_basic_overflow(const struct miss *miss)
{
	return miss->rank < ARRAY_SIZE(foundations) && in_group(miss, "overflow");
}

static bool misses_mostly(const struct miss *miss)
{
	const struct cases tally = cases_tally(miss->check);

	return tally.total > 1 && tally.missed > tally.total / 2;
}

/* count.exact names a check after each event. */
static bool event_is_broken(GHashTable *exact_checks, const char *event)
{
	const GSList *named = g_hash_table_lookup(exact_checks, event);
	const struct check *check = named ? named->data : NULL;

	return check && check->status == STATUS_FAIL && items_in("loop", check->cases->of[CASE_WORKLOADS]);
}

static bool relies_on_lead(const struct gathering *gathering, const struct miss *miss)
{
	const struct miss *lead = gathering->lead;

	if (lead->rank >= ARRAY_SIZE(foundations) || is_refusal(miss->check))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(independent); i++)
		if (text_matches(miss->experiment->name, independent[i]))
			return false;
	if (hit_by_chance(lead, miss))
		return true;
	/* Most experiments count only the plain loop. */
	if (!strcmp(lead->experiment->name, "count.exact") && *missed(lead, CASE_WORKLOADS) &&
	    !items_in("loop", missed(lead, CASE_WORKLOADS)))
		return items_in(missed(miss, CASE_WORKLOADS), missed(lead, CASE_WORKLOADS)) ||
		       event_is_broken(gathering->lead_checks, missed(miss, CASE_EVENTS));
	/* That experiment takes no interrupt, and only reads. */
	if (in_group(lead, "register") && !strcmp(miss->experiment->name, "overflow.wrap"))
		return true;
	/* What fails in some cases only does not explain why most overflows do. */
	if (is_basic_overflow(miss) && misses_mostly(miss) && !in_group(lead, "overflow") && !misses_mostly(lead) &&
	    lead->check->evidence)
		return false;
	return !foundations[lead->rank].of_overflows || !(in_group(miss, "register") || in_group(miss, "count"));
}

static bool keeps_to_counters(const struct gathering *gathering, const struct miss *miss)
{
	return *missed(miss, CASE_COUNTERS) && is_within(missed(miss, CASE_COUNTERS), gathering->counters);
}

static bool shares_cause(const struct gathering *gathering, const struct miss *miss)
{
	const struct miss *lead = gathering->lead;
	const enum concern concern = gathering->cause->concern;
	const char *counters = gathering->counters, *its = missed(miss, CASE_COUNTERS);
	struct operands unused;

	if (!lead->check || !miss->check)
		return !lead->check && !miss->check && !strcmp(lead->experiment->reason, miss->experiment->reason);
	if (!strcmp(lead->experiment->name, miss->experiment->name))
		return true;
	if (*lead->check->erratum || *miss->check->erratum || concern == CONCERN_KNOWN)
		return *lead->check->erratum && !strcmp(lead->check->erratum, miss->check->erratum);
	if (is_refusal(miss->check) && (is_refusal(lead->check) || evidence_refusal(lead->check, &unused)))
		return same_refusal(lead->check, miss->check);
	/* Any other experiment may use a second counter, and blame that. */
	if (*counters && *its && !items_in(its, counters) && miss->rank < ARRAY_SIZE(foundations))
		return false;
	if (*lead->check->meaning && !strcmp(lead->check->meaning, miss->check->meaning))
		return true;
	return concern == CONCERN_FAILURE && !check_is_of_script(miss->check) &&
	       (relies_on_lead(gathering, miss) || in_group(miss, "explore") ||
		!strcmp(lead->check->name, miss->check->name) || keeps_to_counters(gathering, miss));
}

/*
 * A bug that comes and goes hits a few cases of many checks, and each on other counters. One that is always there hits
 * all the cases that it can, or keeps to its counters.
 */
static bool is_scattered(const struct misses *misses)
{
	const char *shared = "";
	size_t tallied = 0, sparse = 0, alike = 0;

	for_each_item(miss, *misses) {
		const struct cases *cases = miss->check ? miss->check->cases : NULL;
		const char *counters = missed(miss, CASE_COUNTERS);

		if (!cases || cases->total < 4 || !*counters || check_is_of_script(miss->check))
			continue;
		tallied++;
		sparse += cases->missed * 3 <= cases->total;
		shared = *shared ? shared : counters;
		alike += items_in(counters, shared) > 0;
	}
	return tallied >= 5 && sparse * 4 >= tallied * 3 && alike * 3 < tallied * 2;
}

static void add_miss(const struct gathering *gathering, struct miss *miss)
{
	const struct report *report = gathering->report;

	miss->taken = true;
	miss->opens = g_hash_table_add(gathering->experiments, (void *)miss->experiment);
	*list_add(report->arena, &gathering->cause->misses) = *miss;
	if (miss->opens)
		*list_add(report->arena, &gathering->cause->experiments) = report_label(report, miss->experiment);
}

static void add_related(const struct gathering *gathering, struct misses misses, bool takes_all)
{
	const struct miss *lead = gathering->lead;
	bool overflows_wait = false;

	for_each_item(miss, misses) {
		if (miss->taken)
			continue;
		/* If a basic check of overflows has another cause, all that takes interrupts is left for that one. */
		bool waits = overflows_wait && !in_group(miss, "register") && !in_group(miss, "count");

		if (miss == lead || takes_all || (!waits && shares_cause(gathering, miss)))
			add_miss(gathering, miss);
		else
			overflows_wait |= is_basic_overflow(miss) && misses_mostly(miss) && !in_group(lead, "overflow");
	}
	/* One check brings the others of its experiment. */
	for_each_item(miss, misses)
		if (!miss->taken && miss->check && lead->check && !is_refusal(miss->check) &&
		    g_hash_table_contains(gathering->experiments, miss->experiment))
			add_miss(gathering, miss);
}

/* A warning goes with a failure in its own experiment, in one that it relies on, or on its counters. */
static void adopt_warnings(const struct gathering *gathering, struct misses warnings)
{
	for_each_item(miss, warnings) {
		if (miss->taken || !miss->check)
			continue;
		if (g_hash_table_contains(gathering->experiments, miss->experiment) ||
		    (!*miss->check->erratum && (keeps_to_counters(gathering, miss) ||
						(relies_on_lead(gathering, miss) && !in_group(miss, "register")))))
			add_miss(gathering, miss);
	}
}

static void sort_out(const struct report *report, struct causes *causes, struct misses all[CONCERNS],
		     enum concern concern)
{
	bool scattered = concern == CONCERN_FAILURE && is_scattered(&all[concern]);
	size_t count = 0;

	for_each_item(lead, all[concern]) {
		if (lead->taken)
			continue;
		g_autoptr(GHashTable) checks = list_by_name(lead->experiment->checks),
				      experiments = g_hash_table_new(NULL, NULL);
		struct cause *cause = list_add(report->arena, causes);
		bool confined = lead->check && evidence_spared(report->arena, lead->check, CASE_COUNTERS).count;
		const struct gathering gathering = {
			report, cause, lead, confined ? missed(lead, CASE_COUNTERS) : "", checks, experiments};
		bool last = ++count == CAUSES_MAX;

		cause->concern = concern;
		add_related(&gathering, all[concern], last || scattered);
		cause->pattern = last	     ? "These are too many to sort by cause."
				 : scattered ? "It fails now and then: each check misses in a few of its cases, and on "
					       "other counters."
				 : lead->check ? cause_pattern(report, cause)
					       : "";
		if (concern == CONCERN_FAILURE)
			adopt_warnings(&gathering, all[CONCERN_WARNING]);
	}
}

static int by_rank(const void *a, const void *b, void *unused)
{
	(void)unused;
	return (int)((const struct miss *)a)->rank - (int)((const struct miss *)b)->rank;
}

static void gather(const struct report *report, const struct experiment *experiment, struct misses all[CONCERNS])
{
	static const enum concern concerns[] = {
		[STATUS_WARN] = CONCERN_WARNING, [STATUS_FAIL] = CONCERN_FAILURE, [STATUS_ERROR] = CONCERN_ERROR};
	bool excused = report_excuse(report, experiment);

	if (experiment->status == STATUS_ERROR || !experiment_has_check(experiment, experiment->status))
		*list_add(report->arena, &all[excused ? CONCERN_KNOWN : concerns[experiment->status]]) =
			(struct miss){experiment, NULL, experiment->status, .rank = miss_rank(experiment, NULL)};
	for (enum status status = STATUS_ERROR; status > STATUS_PASS; status--) {
		/* A new failure must not hide behind a known one. */
		for (int known = 0; known <= 1; known++) {
			for_each_item(check, experiment->checks)
				if (check->status == status && (check->known != NULL) == known)
					*list_add(report->arena,
						  &all[excused ? CONCERN_KNOWN : concerns[status]]) = (struct miss){
						experiment, check, status,
						.rank = miss_rank(experiment,
								  status == STATUS_FAIL && !known ? check : NULL)};
		}
	}
}

struct causes report_causes(const struct report *report)
{
	struct misses all[CONCERNS] = {0};
	struct causes causes = {0};

	for_each_item(experiment, report->run->experiments)
		if (experiment->status > STATUS_PASS)
			gather(report, experiment, all);
	for (enum concern concern = 0; concern < CONCERNS; concern++) {
		/* GLib's sort is stable. */
		g_qsort_with_data(all[concern].items, (int)all[concern].count, sizeof(struct miss), by_rank, NULL);
		sort_out(report, &causes, all, concern);
	}
	return causes;
}
