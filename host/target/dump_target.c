#include "host/target/dump_target.h"

#include <string.h>

#include "host/command.h"
#include "host/target/cpuid_file.h"

/* A dump may come from anyone, and so may its vendor's name. */
static char *name_of(const struct dump_identity *real)
{
	g_autofree char *vendor = g_strescape(real->vendor, NULL);

	return g_strdup_printf("%s family %#x model %#x", g_strstrip(vendor), real->family, real->model);
}

static bool lacks_pmu(const struct dump_identity *real)
{
	return !strcmp(real->sim_model, "none");
}

static bool takes_dumps(const struct target *target)
{
	bool takes = platform_simulator(target->platform) == &simulator_x86;

	if (!takes)
		complain("--cpuid needs the x86 simulator's counters, and %s does not use them; leave --target out",
			 target->name);
	return takes;
}

static bool suits(const struct vm_config *config, const struct target *target, const struct dump_identity *real)
{
	g_autofree char *name = name_of(real);

	if (!lacks_pmu(real) && strcmp(target->model, real->sim_model) != 0 &&
	    g_strcmp0(target->model, real->other_model) != 0) {
		complain("--cpuid: %s (%s) is a processor for sim:%s, and %s has %s counters; leave --target out",
			 config->cpuid_path, name, real->sim_model, target->name,
			 target->platform->host ? "another model's" : "its own");
		return false;
	}
	if (real->is_32_bit && target->platform->host && !lacks_pmu(real)) {
		complain("--cpuid: %s (%s) is a 32-bit processor, and cannot be the host of %s", config->cpuid_path,
			 name, target->name);
		return false;
	}
	return true;
}

static void say_what_cpus_miss(const struct vm_config *config)
{
	unsigned types = dump_type_count(&config->settings.dump);

	if (config->cpus > 1 && types > config->cpus)
		complain("%s has %u types of core: --cpus %u would simulate them all", config->cpuid_path, types,
			 types);
	if (config->cpus > 1 && types == 1 && dump_is_hybrid(&config->settings.dump))
		complain("%s shows only one type of core of a hybrid part, so every CPU is of that type",
			 config->cpuid_path);
}

const struct target *dump_target(struct vm_config *config)
{
	static struct dump_identity real;
	static struct target target;
	const struct target *named = config->target_name ? target_find(config->target_name) : NULL;

	if ((config->target_name && !(named && takes_dumps(named))) ||
	    !cpuid_file_read(config->cpuid_path, config->cpus > 1, &config->settings.dump))
		return NULL;
	real = dump_identify(&config->settings.dump);
	if (named && !suits(config, named, &real))
		return NULL;

	g_autofree char *name = g_strdup_printf("sim:%s", lacks_pmu(&real) ? "intel" : real.sim_model);

	if (!named && !(named = target_find(name)))
		return NULL;
	target = *named;
	target.real = &real;
	target.arch = arch_find(real.is_32_bit ? "i586" : "x86_64");
	target.image = target.arch->image;
	if (lacks_pmu(&real)) {
		target.name = target.platform->host ? target.name : "sim:none";
		target.pmu = target.model = "none";
	}
	say_what_cpus_miss(config);
	return &target;
}

bool dump_target_may_boot(const struct vm_config *config)
{
	const struct dump_identity *real = config->target->real;
	g_autofree char *name = name_of(real);

	if (!lacks_pmu(real))
		return true;
	complain("%s (%s) has no PMU that barepmu models: %s", config->cpuid_path, name, real->absence);
	return !config->needs_pmu && !config->target->platform->host;
}
