#include "host/log/run.h"

#include <string.h>

#include "host/run/private.h"
#include "lib/suite.h"
#include "lib/text.h"

#define PAIRS_MAX 1000

struct run *run_new(void)
{
	struct run *run = g_malloc0(sizeof(*run));

	*run = (struct run){.source = "", .label = "", .boot_id = "", .pooled = 1, .stopped_in = "", .stop_reason = ""};
	return run;
}

void run_free(struct run *run)
{
	if (run)
		arena_free(&run->arena);
	g_free(run);
}

void run_set_source(struct run *run, const char *path)
{
	run->source = arena_readable(&run->arena, path);
	run->label = *path != '/' && !strstr(path, "..") ? run->source : public_name(run->source);
}

static struct pair *find_pair(struct pairs pairs, const char *key)
{
	for_each_item(pair, pairs)
		if (!strcmp(pair->key, key))
			return pair;
	return NULL;
}

const char *pairs_value(struct pairs pairs, const char *key)
{
	const struct pair *pair = find_pair(pairs, key);

	return pair ? pair->value : "";
}

void pairs_set(struct arena *arena, struct pairs *pairs, const char *key, const char *value)
{
	struct pair *pair = find_pair(*pairs, key);

	if (pair)
		pair->value = value;
	else if (pairs->count < PAIRS_MAX)
		*list_add(arena, pairs) = (struct pair){key, value};
}

const char *run_machine(const struct run *run, const char *key)
{
	return pairs_value(run->machine, key);
}

void run_set_machine(struct run *run, const char *key, const char *value)
{
	pairs_set(&run->arena, &run->machine, key, value);
}

bool run_is_simulated(const struct run *run)
{
	return !strcmp(run_machine(run, "environment"), "simulated");
}

bool run_is_complete(const struct run *run)
{
	return run->ended && !run->damaged;
}

bool run_has_several_cpus(const struct run *run)
{
	for_each_item(experiment, run->experiments)
		if (experiment->cpu != run->experiments.items[0].cpu)
			return true;
	return false;
}

bool run_is_of_scripts(const struct run *run)
{
	for_each_item(experiment, run->experiments)
		if (!text_after(experiment->name, "script."))
			return false;
	return run->experiments.count;
}

void run_judge(struct run *run)
{
	for_each_item(experiment, run->experiments)
		if (experiment->status >= STATUS_FAIL || !experiment_is_info(experiment))
			run->verdict = status_worse(run->verdict, experiment->status);
	if (run->problems.count)
		run->verdict = STATUS_ERROR;
}

bool run_fails(const struct run *run, enum status least)
{
	bool excused = false;

	if (run->verdict < least)
		return false;
	for_each_item(experiment, run->experiments) {
		if (experiment->status >= least && !experiment->known)
			return true;
		excused |= experiment->known != NULL;
	}
	return !excused || run->verdict == STATUS_ERROR;
}

struct experiment *run_find(const struct run *run, const char *name, unsigned cpu)
{
	for_each_item(experiment, run->experiments)
		if (experiment->cpu == cpu && !strcmp(experiment->name, name))
			return experiment;
	return NULL;
}

const struct check *experiment_check(const struct experiment *experiment, const char *name)
{
	for_each_item(check, experiment->checks)
		if (!strcmp(check->name, name))
			return check;
	return NULL;
}

const struct metric *experiment_metric(const struct experiment *experiment, const char *name)
{
	for_each_item(metric, experiment->metrics)
		if (!strcmp(metric->name, name))
			return metric;
	return NULL;
}

const struct metric *run_metric(const struct run *run, const char *experiment, const char *name)
{
	for_each_item(each, run->experiments)
		if (!strcmp(each->name, experiment) && experiment_metric(each, name))
			return experiment_metric(each, name);
	return NULL;
}

bool experiment_is_info(const struct experiment *experiment)
{
	return suite_group_of(experiment->name)->describes;
}

const char *experiment_fact(const struct experiment *experiment, const char *name)
{
	return pairs_value(experiment->facts, name);
}

bool check_is_of_script(const struct check *check)
{
	return text_after(check->name, "line-");
}

bool experiment_has_check(const struct experiment *experiment, enum status status)
{
	for_each_item(check, experiment->checks)
		if (check->status == status)
			return true;
	return false;
}

const char *experiment_label(struct arena *arena, const struct experiment *experiment, bool with_cpu)
{
	return with_cpu ? arena_print(arena, "%s (CPU %u)", experiment->name, experiment->cpu) : experiment->name;
}
