#include "kernel/x86/acpi.h"

#include "kernel/x86/cpu.h"
#include "kernel/x86/memory.h"
#include "lib/memory.h"

#define ANCHOR 0x20445352 /* "RSD " */
#define POINTER_SIZE 20
#define BIOS_EXTENDED_DATA_SEGMENT 0x0e

static bool is_root_pointer(const u8 *at)
{
	return !memcmp(at, "RSD PTR ", 8) && table_sums_to_zero(at, POINTER_SIZE);
}

static const u8 *find_root_pointer(void)
{
	const u8 *found = firmware.acpi_pointer, *bios = firmware_bios_data();

	if (!found)
		found = firmware_efi_table(ACPI_2_GUID);
	if (!found)
		found = firmware_efi_table(ACPI_1_GUID);
	if (!found && bios)
		found = firmware_search(table_number(bios, BIOS_EXTENDED_DATA_SEGMENT, 2) * 16, 1024, ANCHOR,
					is_root_pointer);
	if (!found)
		found = firmware_search(0xe0000, 0x20000, ANCHOR, is_root_pointer);
	/* Multiboot 1 under UEFI passes no pointer, but firmware keeps it beside the tables. */
	for (unsigned i = 0; !found && i < firmware.acpi_memory.count; i++)
		found = firmware_search(firmware.acpi_memory.at[i].start, firmware.acpi_memory.at[i].size, ANCHOR,
					is_root_pointer);
	return found;
}

void acpi_start(void)
{
	acpi_use(find_root_pointer());
}

struct acpi_register acpi_fixed_register(size_t newer_offset, size_t older_offset, unsigned bytes)
{
	const u8 *fadt = acpi_table("FACP", 0);
	struct acpi_register reg = acpi_register_in(fadt, newer_offset);

	if (!reg.address)
		reg = (struct acpi_register){.address = acpi_field(fadt, older_offset, 4)};
	reg.bytes = bytes;
	return reg;
}

static volatile void *memory_of(struct acpi_register reg)
{
	return reg.in_memory ? memory_map(reg.address, reg.bytes) : NULL;
}

static bool is_port(struct acpi_register reg)
{
	return !reg.in_memory && reg.address;
}

u32 acpi_read(struct acpi_register reg)
{
	const volatile void *at = memory_of(reg);
	u32 value = 0;

	if (at)
		return reg.bytes == 4	? *(const volatile u32 *)at
		       : reg.bytes == 2 ? *(const volatile u16 *)at
					: *(const volatile u8 *)at;
	if (!is_port(reg))
		return 0;
	if (reg.bytes == 4)
		__asm__ volatile("inl %w1, %0" : "=a"(value) : "d"((u16)reg.address));
	else if (reg.bytes == 2)
		__asm__ volatile("inw %w1, %w0" : "+a"(value) : "d"((u16)reg.address));
	else
		value = port_in((u16)reg.address);
	return value;
}

void acpi_write(struct acpi_register reg, u32 value)
{
	volatile void *at = memory_of(reg);

	if (!at && !is_port(reg))
		return;
	if (at && reg.bytes == 4)
		*(volatile u32 *)at = value;
	else if (at && reg.bytes == 2)
		*(volatile u16 *)at = (u16)value;
	else if (at)
		*(volatile u8 *)at = (u8)value;
	else if (reg.bytes == 4)
		__asm__ volatile("outl %0, %w1" : : "a"(value), "d"((u16)reg.address));
	else if (reg.bytes == 2)
		__asm__ volatile("outw %w0, %w1" : : "a"(value), "d"((u16)reg.address));
	else
		port_out((u16)reg.address, (u8)value);
}
