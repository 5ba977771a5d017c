#include "sim/x86/faults/fault.h"

#include "lib/format.h"
#include "lib/text.h"
#include "sim/x86/families/amd.h"

const struct fault *planted;

static bool is_for(const struct fault *fault, const char *model)
{
	char targets[128], glob[64];

	format(targets, sizeof(targets), "%s,", fault->targets);
	format(glob, sizeof(glob), "*sim:%s,*", model);
	return text_matches(targets, glob);
}

static unsigned first_version(const struct fault *fault, const struct model *model)
{
	if (!fault->needs_global_registers)
		return fault->min_version;
	return text_equal(model->vendor, AMD) ? AMD_PERFMON_V2 : 2;
}

/* Returns how many fixed counters the fault needs. A hybrid's small cores have more than `fixed` says. */
static unsigned least_fixed(const struct fault *fault, const struct model *model)
{
	bool only_fixed = fault->counters && !(fault->counters & (GENERAL_COUNTERS | LAST_GENERAL));

	return only_fixed && !model->is_hybrid ? 64 - (unsigned)__builtin_clzll(fault->counters) - FIRST_FIXED : 0;
}

static bool fits(const struct fault *fault, const struct sim_machine *machine, char *why, size_t why_size)
{
	if (!is_for(fault, machine->model->name))
		format(why, why_size, "the fault %s is for %s, not sim:%s", fault->name, fault->targets,
		       machine->model->name);
	else if (machine->version < first_version(fault, machine->model))
		format(why, why_size, "the fault %s needs version=%u or later", fault->name,
		       first_version(fault, machine->model));
	else if (machine->counters < fault->min_counters)
		format(why, why_size, "the fault %s needs counters=%u or more", fault->name, fault->min_counters);
	else if (machine->fixed < least_fixed(fault, machine->model))
		format(why, why_size, "the fault %s needs fixed=%u or more", fault->name,
		       least_fixed(fault, machine->model));
	else if ((fault->needs_pebs && !machine->has_pebs) || (fault->needs_adaptive_pebs && machine->pebs < 4))
		format(why, why_size, "the fault %s needs pebs=%u or later", fault->name, fault->needs_pebs ? 1 : 4);
	else if (fault->needs_lbr && !machine->lbr)
		format(why, why_size, "the fault %s needs an LBR", fault->name);
	else if (machine->cpu_count < fault->min_cpus)
		format(why, why_size, "the fault %s needs --cpus %u or more", fault->name, fault->min_cpus);
	else
		return true;
	return false;
}

const struct layer *find_fault(const struct sim_machine *machine, const char *name, char *why, size_t why_size)
{
	for_each_registered(sim_faults, fault) {
		if (text_equal(fault->name, name)) {
			planted = fault;
			return fits(fault, machine, why, why_size) ? &fault->layer : NULL;
		}
	}
	format(why, why_size, "there is no x86 fault '%s'", name);
	return NULL;
}
