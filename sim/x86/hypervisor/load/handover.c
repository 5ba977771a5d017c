#include <multiboot/multiboot.h>

#include "lib/memory.h"
#include "lib/text.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/load/load.h"
#include "sim/x86/hypervisor/memory_map.h"
#include "sim/x86/hypervisor/report.h"

#define STRING_SPACE 32768

static struct handover given;

static const char *keep_string(u32 address)
{
	static char space[STRING_SPACE];
	static size_t used;
	const char *text = address ? physical(address) : "";
	size_t size = text_length(text) + 1;

	if (size > sizeof(space) - used)
		refuse("the command lines and module names exceed %u bytes", STRING_SPACE);
	used += size;
	return memcpy(space + used - size, text, size);
}

static void add_region(u64 start, u64 end, u32 type)
{
	if (start >= end)
		return;
	if (given.region_count == MAX_REGIONS)
		fail("the firmware's memory map has more than %u entries", MAX_REGIONS);
	given.regions[given.region_count++] = (struct region){start, end - start, type};
}

static void read_memory_map(const multiboot_info_t *info)
{
	if (!(info->flags & MULTIBOOT_INFO_MEM_MAP))
		fail("the boot loader gave the simulator no memory map");
	for (u64 at = info->mmap_addr; at < (u64)info->mmap_addr + info->mmap_length;) {
		const multiboot_memory_map_t *entry = physical(at);
		u64 end = MIN(entry->addr + entry->len, ADDRESS_LIMIT);
		/* The rest of the hypervisor's block is reserved with it, so that the guest's RAM has no hole. */
		u64 cut = hypervisor_start() - entry->addr < entry->len ? hypervisor_start() : end;

		add_region(entry->addr, cut, entry->type);
		add_region(cut, end, REGION_RESERVED);
		at += entry->size + sizeof(entry->size);
	}
}

u64 end_of_ram(const struct handover *handover, u64 address)
{
	for (const struct region *region = handover->regions; region < handover->regions + handover->region_count;
	     region++)
		if (region->type == REGION_RAM && address - region->start < region->size)
			address = region->start + region->size;
	return address;
}

/* memcpy() goes by words only if the size is a whole number of them. */
static void copy(u64 address, const u8 *bytes, u64 size)
{
	u64 whole_words = size & ~7ULL;

	memcpy(physical(address), bytes, whole_words);
	memcpy(physical(address + whole_words), bytes + whole_words, size - whole_words);
}

void place(const struct handover *handover, u64 address, u64 room, const void *bytes, u64 size)
{
	u64 limit = MIN(end_of_ram(handover, MEBIBYTE), IMAGE_LIMIT);

	if (address < MEBIBYTE || address > limit || room > limit - address)
		refuse("the image needs %#llx bytes at %#llx, but can be loaded only from 1 MiB to %llu MiB", room,
		       address, limit / MEBIBYTE);
	copy(address, bytes, size);

	void *rest = physical(address + size);
	u64 words = (room - size) / sizeof(u64);

	__asm__ volatile("rep stosq" : "+D"(rest), "+c"(words) : "a"(0ULL) : "memory");
	memset(rest, 0, (room - size) % sizeof(u64));
}

/* QEMU puts modules above the hypervisor as it was loaded, but GRUB may put them where the guest belongs. */
static void lift_modules(void)
{
	u64 free = IMAGE_LIMIT;

	for (unsigned i = 0; i < given.module_count; i++)
		free = MAX(free, page_round_up(address_of(given.modules[i].bytes) + given.modules[i].size));
	for (struct module *module = given.modules; module < given.modules + given.module_count; module++) {
		bool low = address_of(module->bytes) < IMAGE_LIMIT;
		u64 address = low ? free : address_of(module->bytes);

		if (address + module->size > end_of_ram(&given, address))
			refuse("the image and its modules do not fit in the machine's memory: give QEMU more with -m");
		if (low) {
			copy(address, module->bytes, module->size);
			module->bytes = physical(address);
			free += page_round_up(module->size);
		}
	}
}

const struct handover *take_handover(u32 multiboot_info)
{
	const multiboot_info_t *info = physical(multiboot_info);
	const multiboot_module_t *modules = physical(info->mods_addr);

	given.command_line = keep_string(info->flags & MULTIBOOT_INFO_CMDLINE ? info->cmdline : 0);
	given.module_count = info->flags & MULTIBOOT_INFO_MODS ? info->mods_count : 0;
	if (!given.module_count)
		refuse("the simulator needs the guest's image as its first module");
	if (given.module_count > MAX_MODULES)
		refuse("the simulator takes at most %u modules, the image included", MAX_MODULES);
	for (unsigned i = 0; i < given.module_count; i++)
		given.modules[i] =
			(struct module){physical(modules[i].mod_start), modules[i].mod_end - modules[i].mod_start,
					keep_string(modules[i].cmdline)};
	read_memory_map(info);
	lift_modules();
	return &given;
}

const void *part_of(const struct module *image, u64 offset, u64 size)
{
	if (offset > image->size || size > image->size - offset)
		refuse("the image is cut short: it has %llu bytes, and names %llu at offset %llu", image->size, size,
		       offset);
	return image->bytes + offset;
}
