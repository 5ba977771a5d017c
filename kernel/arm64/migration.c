/* QEMU's virt machine has pvpanic only as a PCI device, to which no firmware has given an address. */
#include "kernel/migration.h"

#include "kernel/arm64/firmware.h"
#include "kernel/arm64/memory.h"

#define PVPANIC_ID 0x00111b36
#define PVPANIC_PANICKED 1

#define PCI_SLOTS 32
#define PCI_SLOT_SIZE 0x8000
#define PCI_COMMAND 0x04
#define PCI_BAR0 0x10
#define PCI_COMMAND_MEMORY 2

void migration_request(void)
{
	for (u64 slot = 0; firmware.pci_configuration && slot < PCI_SLOTS; slot++) {
		uintptr_t device = memory_map_device(firmware.pci_configuration + slot * PCI_SLOT_SIZE, PCI_BAR0 + 4);

		if (!device || device_read(device) != PVPANIC_ID || !memory_map_device(firmware.pci_window, 1))
			continue;
		device_write(device + PCI_BAR0, (u32)firmware.pci_window_on_bus);
		device_write(device + PCI_COMMAND, PCI_COMMAND_MEMORY);
		device_write_byte(firmware.pci_window, PVPANIC_PANICKED);
		return;
	}
}
