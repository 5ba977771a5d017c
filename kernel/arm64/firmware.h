/* What the device tree or ACPI says of the machine, and the firmware's calls. */
#pragma once

#include "kernel/cpu.h"
#include "kernel/firmware/ranges.h"
#include "kernel/firmware/tables.h"
#include "lib/uart.h"

#define MPIDR_AFFINITY 0xff00ffffffULL

enum conduit {
	NO_PSCI,
	PSCI_BY_SMC,
	PSCI_BY_HVC,
};

struct listed_cpu {
	u64 affinity;
	unsigned pmi_id;
};

/* Filled by boot/. What the tables lack is 0. Interrupts go by the GIC's IDs. */
struct firmware {
	const char *tables; /* "device-tree" or "acpi" */
	char model[64], hypervisor[32];
	const u8 *smbios;
	u32 date[6];
	unsigned entry_level;
	enum conduit conduit;
	struct ranges usable;
	struct uart uart;
	u64 distributor, cpu_interface; /* a GICv3 has no CPU interface in memory */
	struct memory_range redistributors[CPUS_MAX];
	u64 redistributor_stride;
	unsigned redistributor_count;
	unsigned timer_id, alarm_id; /* of the virtual timer, and of EL1's physical one */
	u64 timer_hz;
	u64 rtc; /* a PL031 */
	u64 pci_configuration, pci_window, pci_window_on_bus;
	struct listed_cpu cpus[CPUS_MAX];
	unsigned cpu_count;
};

extern struct firmware firmware;

#define PSCI_CPU_ON 0xc4000003
#define PSCI_NOT_SUPPORTED (-1)

/* A call by the SMC Calling Convention: x0 to x3 go in and come out. Returns the status. */
s32 firmware_call(u64 words[4]);
