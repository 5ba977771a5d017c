/* A loader passes a device tree, as to Linux. Our own UEFI application passes none, and its hand-over instead. */
#include "boot/arm64/boot.h"
#include "boot/arm64/uefi.h"
#include "harness/runner.h"
#include "kernel/machine.h"
#include "lib/memory.h"

void boot_main(u64 tree, u64 handover, unsigned entry_level);

/* Firmware may offer both kinds of table. Like Linux, we then take the tree, unless that lists no CPU. */
static void read_uefi(const struct uefi_handover *handover)
{
	u64 system = handover->system_table;

	boot_info.path = "uefi";
	boot_info.command_line = handover->command_line;
	boot_info.module_count = handover->module_count;
	memcpy(boot_info.modules, handover->modules, sizeof(boot_info.modules));
	memcpy(firmware.date, handover->date, sizeof(firmware.date));
	firmware.usable = handover->usable;
	firmware.smbios = efi_table(system, 0, SMBIOS_3_GUID);
	if (tree_open((uintptr_t)efi_table(system, 0, DEVICE_TREE_GUID)))
		tree_read_machine();
	if (!firmware.cpu_count && !acpi_read_machine(efi_table(system, 0, ACPI_2_GUID)))
		machine_note("neither a device tree nor ACPI describes this machine");
}

void boot_main(u64 tree, u64 handover, unsigned entry_level)
{
	firmware.entry_level = entry_level;
	firmware.tables = "none";
	if (tree_open(tree)) {
		boot_info.path = "flat-tree";
		tree_read_handover();
		tree_read_machine();
	} else if (!tree && memory_map(handover, sizeof(struct uefi_handover))) {
		read_uefi((const struct uefi_handover *)handover);
	} else {
		machine_end(END_HALT);
	}
	for (unsigned i = 0; i < boot_info.module_count; i++)
		memory_map((uintptr_t)boot_info.modules[i].start, boot_info.modules[i].size);
	kernel_start();
	harness_main();
}
