#include "host/log/run.h"

#include <string.h>

#include "host/run/private.h"
#include "lib/suite.h"
#include "lib/text.h"

#define MACHINE_KEYS_MAX 1000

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

static struct pair *machine_pair(const struct run *run, const char *key)
{
	for_each_item(pair, run->machine)
		if (!strcmp(pair->key, key))
			return pair;
	return NULL;
}

const char *run_machine(const struct run *run, const char *key)
{
	const struct pair *pair = machine_pair(run, key);

	return pair ? pair->value : "";
}

void run_set_machine(struct run *run, const char *key, const char *value)
{
	struct pair *pair = machine_pair(run, key);

	if (pair)
		pair->value = value;
	else if (run->machine.count < MACHINE_KEYS_MAX)
		*list_add(&run->arena, &run->machine) = (struct pair){key, value};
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

struct metric *experiment_find_metric(const struct experiment *experiment, const char *name, size_t hint)
{
	for (size_t i = 0; i < experiment->metrics.count; i++) {
		struct metric *metric = &experiment->metrics.items[(hint + i) % experiment->metrics.count];

		if (!strcmp(metric->name, name))
			return metric;
	}
	return NULL;
}

bool experiment_is_info(const struct experiment *experiment)
{
	return suite_group_of(experiment->name)->describes;
}

const char *experiment_fact(const struct experiment *experiment, const char *name)
{
	for_each_item(fact, experiment->facts)
		if (!strcmp(fact->key, name))
			return fact->value;
	return "";
}

bool check_is_of_script(const struct check *check)
{
	return text_after(check->name, "line-");
}

bool metric_is_cost(const struct metric *metric)
{
	return !strcmp(metric->unit, "ticks");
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
