#include "boot/x86/handover.h"

#include "boot/x86/multiboot2.h"
#include "harness/runner.h"
#include "kernel/boot_info.h"
#include "kernel/machine.h"
#include "kernel/x86/firmware.h"
#include "lib/format.h"
#include "lib/text.h"

#define MEMORY_USABLE 1
#define MEMORY_ACPI_TABLES 3

/* QEMU, iPXE and kexec put the image's path first, which may hold spaces. */
static const char *without_image_name(const char *line)
{
	for (const char *at = line; *at && *at != '='; at++) {
		const char *rest = text_after(at, ".elf");

		if (rest && (*rest == ' ' || !*rest))
			return rest;
	}
	size_t first = text_until(line, ' ');
	bool is_name = first <= text_until(line, '=') && text_after(line, "barepmu");

	return is_name || text_until(line, '/') < MIN(first, text_until(line, '=')) ? line + first : line;
}

void handover_command_line(const char *line)
{
	boot_info.command_line = without_image_name(line);
}

void handover_loader_name(const char *name)
{
	if (text_equal(name, EFI_LOADER_NAME))
		boot_info.path = "uefi";
	boot_info.by_kexec = text_after(name, "kexec");
}

void handover_add_module(u64 start, u64 size, const char *name)
{
	/* The loader's own copies lie in memory that the kernel gives out. */
	static char names[BOOT_MODULES_MAX][128];
	static bool refused;
	unsigned index = boot_info.module_count;

	if (index == BOOT_MODULES_MAX) {
		if (!refused)
			machine_refuse("more than %u modules were loaded", BOOT_MODULES_MAX);
		refused = true;
		return;
	}
	format(names[index], sizeof(names[index]), "%s", name);
	boot_info.modules[boot_info.module_count++] =
		(struct boot_module){names[index], (const char *)(uintptr_t)start, (size_t)size};
}

void handover_add_memory(u64 start, u64 size, u32 type)
{
	ranges_add(type == MEMORY_USABLE ? &firmware.usable : &firmware.reserved, start, size);
	if (type == MEMORY_ACPI_TABLES)
		ranges_add(&firmware.acpi_memory, start, size);
}

void handover_add_memory_map(const void *entries, size_t count, size_t stride)
{
	for (const u8 *entry = entries; count--; entry += stride)
		handover_add_memory(table_number(entry, 0, 8), table_number(entry, 8, 8),
				    (u32)table_number(entry, 16, 4));
}

void boot_main(u32 magic, const void *information)
{
	boot_info.path = "unknown";
	boot_info.command_line = "";
	for_each_registered(boot_protocols, protocol) {
		if (protocol->magic == magic) {
			boot_info.path = protocol->route;
			protocol->read(information);
		}
	}
	kernel_start();
	harness_main();
}
