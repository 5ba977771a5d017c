/* What ACPI tells of an Arm machine. The offsets are those of Linux's actbl.h, actbl2.h and actbl3.h. */
#include "kernel/firmware/acpi.h"

#include "boot/arm64/boot.h"
#include "lib/format.h"

#define OEM_ID 10
#define OEM_TABLE_ID 16

#define FADT_ARM_BOOT_FLAGS 129
#define PSCI_COMPLIANT 1
#define PSCI_USE_HVC 2

#define GTDT_PHYSICAL_TIMER 56
#define GTDT_VIRTUAL_TIMER 64

enum entry_type {
	GICC = 11,
	GICD = 12,
	GICR = 14,
};

#define GICC_FLAGS 12
#define GICC_PMU_INTERRUPT 20
#define GICC_BASE 32
#define GICC_REDISTRIBUTOR 60
#define GICC_MPIDR 68
#define GICC_ENABLED 1
#define GICD_BASE 8
#define GICD_VERSION 20
#define GICR_BASE 4
#define GICR_LENGTH 12

static void add_redistributors(u64 start, u64 size)
{
	if (start && firmware.redistributor_count < ARRAY_SIZE(firmware.redistributors))
		firmware.redistributors[firmware.redistributor_count++] = (struct memory_range){start, size};
}

static void read_cpu(const u8 *madt, size_t at)
{
	if (!(acpi_field(madt, at + GICC_FLAGS, 4) & GICC_ENABLED) || firmware.cpu_count == CPUS_MAX)
		return;
	firmware.cpus[firmware.cpu_count++] =
		(struct listed_cpu){acpi_field(madt, at + GICC_MPIDR, 8) & MPIDR_AFFINITY,
				    (unsigned)acpi_field(madt, at + GICC_PMU_INTERRUPT, 4)};
	firmware.cpu_interface = acpi_field(madt, at + GICC_BASE, 8);
	add_redistributors(acpi_field(madt, at + GICC_REDISTRIBUTOR, 8), 1);
}

static void read_madt(const u8 *madt)
{
	u64 version = 0;

	for (size_t at = 0; (at = madt_next_entry(madt, at)) != 0;) {
		if (madt[at] == GICC) {
			read_cpu(madt, at);
		} else if (madt[at] == GICD) {
			firmware.distributor = acpi_field(madt, at + GICD_BASE, 8);
			version = acpi_field(madt, at + GICD_VERSION, 1);
		} else if (madt[at] == GICR) {
			add_redistributors(acpi_field(madt, at + GICR_BASE, 8), acpi_field(madt, at + GICR_LENGTH, 4));
		}
	}
	/* A GICv3 may list the interface that it would have as a GICv2. A version of 0 leaves the choice to us. */
	if (version >= 3 || (!version && firmware.redistributor_count))
		firmware.cpu_interface = 0;
}

bool acpi_read_machine(const u8 *root_pointer)
{
	acpi_use(root_pointer);
	const u8 *fadt = acpi_table("FACP", 0), *gtdt = acpi_table("GTDT", 0);
	u64 flags = acpi_field(fadt, FADT_ARM_BOOT_FLAGS, 2);

	if (!fadt)
		return false;
	firmware.tables = "acpi";
	format(firmware.model, sizeof(firmware.model), "%.6s %.8s", fadt + OEM_ID, fadt + OEM_TABLE_ID);
	if (flags & PSCI_COMPLIANT)
		firmware.conduit = flags & PSCI_USE_HVC ? PSCI_BY_HVC : PSCI_BY_SMC;
	firmware.alarm_id = (unsigned)acpi_field(gtdt, GTDT_PHYSICAL_TIMER, 4);
	firmware.timer_id = (unsigned)acpi_field(gtdt, GTDT_VIRTUAL_TIMER, 4);
	read_madt(acpi_table("APIC", 0));
	return firmware.cpu_count;
}
