#include "kernel/x86/memory.h"

#include "kernel/boot_info.h"
#include "kernel/cpu.h"
#include "kernel/guard.h"
#include "kernel/image.h"
#include "kernel/machine.h"
#include "kernel/x86/firmware.h"
#include "kernel/x86/paging.h"
#include "lib/memory.h"

#define LOW_MEMORY_END 0xa0000
#define MEGABYTE BIT(20)
#define MAPPED_AT_BOOT BIT(32)

static uintptr_t lowest_in_use = NULL_ZONE_SIZE;

void memory_start(void)
{
	struct ranges *usable = &firmware.usable;
	u64 start = (uintptr_t)image_start, size = (uintptr_t)image_end - start;

	for (unsigned i = 0; i < firmware.reserved.count; i++)
		ranges_remove(usable, firmware.reserved.at[i].start, firmware.reserved.at[i].size);
	if (usable->count && !ranges_contain(usable, start, size))
		machine_note("the loader put the kernel at %#llx-%#llx, which the firmware's map does not call usable",
			     start, start + size);
	ranges_remove(usable, start, size);
	for (unsigned i = 0; i < boot_info.module_count; i++) {
		ranges_remove(usable, (uintptr_t)boot_info.modules[i].start, boot_info.modules[i].size);
		memory_map((uintptr_t)boot_info.modules[i].start, boot_info.modules[i].size);
	}
}

void *memory_take(size_t size)
{
	void *block = (void *)(uintptr_t)ranges_take_pages(&firmware.usable, size, MEGABYTE, MAPPED_AT_BOOT);

	return block ? memset(block, 0, size) : NULL;
}

void *memory_take_low_page(void)
{
	return (void *)(uintptr_t)ranges_take_pages(&firmware.usable, PAGE, NULL_ZONE_SIZE, LOW_MEMORY_END);
}

void *memory_map(u64 address, u64 size)
{
	if (address + size < address || (address + size > MAPPED_AT_BOOT && !memory_map_high(address, size)))
		return NULL;
	if (address && address < lowest_in_use)
		lowest_in_use = (uintptr_t)address;
	return (void *)(uintptr_t)address;
}

uintptr_t memory_lowest_in_use(void)
{
	return lowest_in_use;
}
