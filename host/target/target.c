#include "host/target/target.h"

#include <stdlib.h>
#include <string.h>

#include "host/command.h"
#include "host/support/files.h"
#include "host/support/suggest.h"
#include "host/target/kvm.h"
#include "lib/text.h"

static const struct row {
	const char *name, *arch;
	const struct platform *platform;
	const char *pmu, *summary, *model;
} rows[] = {
	{"nested:kvm-amd", "x86_64", &platform_nested_pc, "amd", "Linux's real KVM, on the counters of sim:amd", "amd"},
	{"nested:kvm-intel", "x86_64", &platform_nested_pc, "intel-arch",
	 "Linux's real KVM, on the counters of sim:intel", "intel"},
	{"nested:kvm-arm64", "arm64", &platform_nested_virt, "arm-pmuv3", "Linux's real KVM, on QEMU's own Arm PMU",
	 NULL},
	{"qemu:x86", "x86_64", &platform_pc, "none", "QEMU's own x86 emulation, which has no PMU", NULL},
	{"qemu:pseries", "ppc64", &platform_pseries, "power9", "QEMU's own POWER PMU, in a partition", NULL},
	{"qemu:powernv", "ppc64", &platform_powernv, "power9", "QEMU's own POWER PMU, on OPAL firmware", NULL},
	{"qemu:arm64", "arm64", &platform_virt, "arm-pmuv3", "QEMU's own Arm PMU", NULL},
};

/* Each names its own targets. One that is no hypervisor is linked with the kernel, and booted in its place. */
static const struct simulated {
	const char *image;
	const struct platform *platform;
} simulators[] = {
	{SIMULATOR_X86, &platform_simulated_pc},
	{SIMULATOR_POWER, &platform_pseries},
	{SIMULATOR_ARM64, &platform_simulated_virt},
};

static struct catalog catalog;
static GArray *all;

/* With no `image` it boots the architecture's own. */
static void add_target(const struct row *row, const char *image)
{
	const struct arch *arch = arch_find(row->arch);

	if (!arch) {
		complain("the target %s is for %s, which has no row in lib/arch.c", row->name, row->arch);
		exit(EXIT_ERROR);
	}
	const struct target target = {
		row->name, arch, row->platform, row->pmu, row->summary, image ? image : arch->image, row->model, NULL};

	g_array_append_val(all, target);
}

static void add_simulator(const struct simulated *simulator)
{
	size_t first = catalog.count;

	if (shipped_path_if_any(simulator->image))
		catalog_load(&catalog, simulator->image);
	for (size_t i = first; i < catalog.count; i++) {
		const struct catalog_entry *entry = &catalog.entries[i];

		if (!strcmp(entry->kind, "target"))
			add_target(&(struct row){entry->name, entry->fields[0], simulator->platform, entry->fields[1],
						 entry->summary, text_after(entry->name, "sim:")},
				   simulator->platform->simulator ? NULL : simulator->image);
	}
}

const struct target *targets(void)
{
	if (all)
		return (void *)all->data;
	all = g_array_new(true, true, sizeof(struct target));
	add_target(&(struct row){"kvm", kvm_host()->arch, kvm_host()->platform,
				 .summary = "This host's processor, through KVM's virtual PMU"},
		   NULL);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		add_target(&rows[i], NULL);
	for (size_t i = 0; i < ARRAY_SIZE(simulators); i++)
		add_simulator(&simulators[i]);
	return (void *)all->data;
}

const struct catalog *simulator_catalog(void)
{
	targets();
	return &catalog;
}

const struct target *target_find(const char *name)
{
	g_autoptr(GPtrArray) names = strings_new();

	for (const struct target *target = targets(); target->name; target++) {
		if (!strcmp(target->name, name))
			return target;
		strings_add(names, target->name);
	}

	g_autofree char *hint = did_you_mean(name, names), *list = strings_join(names, ", ");

	complain("there is no target '%s'.%s The targets are %s.", name, hint, list);
	/* A simulator that is missing takes its targets with it. */
	for (size_t i = 0; i < ARRAY_SIZE(simulators) && text_after(name, "sim:"); i++)
		shipped_path(simulators[i].image);
	return NULL;
}

const char *target_boot_image(const struct target *target)
{
	return target->arch->boot_image ? target->arch->boot_image : target->image;
}

bool fault_suits(const struct catalog_entry *fault, const struct target *target)
{
	g_autofree char *name = g_strdup_printf("sim:%s", target->model ? target->model : "");
	g_autoptr(GPtrArray) suited = strings_split(fault->fields[0], ",");

	return strings_contain(suited, name);
}

bool target_check_fault(const struct target *target, const char *name)
{
	const char *suited = NULL;
	g_autoptr(GPtrArray) names = strings_new();

	for_each_entry(entry, &catalog, "fault") {
		if (strcmp(entry->name, name) != 0)
			continue;
		if (fault_suits(entry, target))
			return true;
		suited = entry->fields[0];
	}
	if (suited) {
		complain("the fault %s cannot be planted in %s, only in %s", name, target->name, suited);
		return false;
	}
	catalog_names(&catalog, "fault", names);

	g_autofree char *hint = did_you_mean(name, names);

	complain("there is no fault '%s'.%s 'barepmu list faults' explains them all.", name, hint);
	return false;
}
