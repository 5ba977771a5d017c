#include "host/script/processor.h"

#include <stdlib.h>
#include <string.h>

#include "host/script/tables.h"
#include "lib/text.h"

/* The simulated processors whose PMU's name does not settle their table. */
static const struct {
	const char *model; /* a glob */
	struct processor processor;
} simulated[] = {
	/* No real model, so that no erratum applies: it has the architectural events only. */
	{"*intel", {"intel-arch", 6, 0xff, true}},
	{"*amd", {"amd", 0x17, 0x31, false}},
	{"k7", {"amd", 6, 6, false}},
	{"barcelona", {"amd", 0x10, 2, false}},
	{"netburst", {"netburst", 15, 2, false}},
};

#define CPUINFO_START                                                                                                  \
	"vendor_id\\s*: (GenuineIntel|AuthenticAMD|HygonGenuine)\ncpu family\\s*: (\\d+)\nmodel\\s*: (\\d+)"

/* KVM offers a virtual PMU of Intel's architectural kind or of AMD's, and the guest sees the host's model. */
static struct processor host_processor(void)
{
	g_autofree char *text = NULL;
	bool read = g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL);
	g_auto(GStrv) parts = g_regex_split_simple(CPUINFO_START, read ? text : "", G_REGEX_RAW, 0);

	if (g_strv_length(parts) < 4)
		return (struct processor){0};
	return (struct processor){text_equal(parts[1], "GenuineIntel") ? "intel-arch" : "amd",
				  strtoull(parts[2], NULL, 10), strtoull(parts[3], NULL, 10), true};
}

struct processor processor_of(const struct script_target *target)
{
	if (target->on_host)
		return host_processor();
	if (target->real && !text_equal(target->pmu, "none"))
		return (struct processor){target->pmu, target->real->family, target->real->model, true};
	for (size_t i = 0; target->model && i < ARRAY_SIZE(simulated); i++)
		if (text_matches(target->model, simulated[i].model))
			return simulated[i].processor;
	return (struct processor){.pmu = target->pmu && !text_equal(target->pmu, "none") ? target->pmu : NULL};
}

bool processor_may_use(const struct processor *processor, const char *table)
{
	return processor->certain ? table_fits_cpu(table, processor->pmu, processor->family, processor->model)
				  : table_fits_pmu(table, processor->pmu);
}
