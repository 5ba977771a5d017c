#include "boot/efi/x86_64/handover.h"

#include <multiboot.h>

#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

static const struct multiboot_header *const header = (const void *)(kernel_image + MULTIBOOT_HEADER_OFFSET);
static struct kernel_entry entry;

/* Firmware gives out the highest memory first, so this fails only where there is hardly any. */
static bool is_clear_of_kernel(u64 start, u64 size)
{
	return start >= header->bss_end_addr || start + size <= header->load_addr ||
	       give_up("the firmware put this loader's own memory at %#llx, where the kernel must go", start);
}

void *take_pages(size_t size)
{
	void *pages = take_pages_up_to(0xffffefff, size);

	return pages && is_clear_of_kernel((uintptr_t)pages, size) ? pages : NULL;
}

void handover_add_module(const char *name, const char *contents, size_t size)
{
	size_t name_size = text_length(name) + 1;
	struct tag_module *module = tags_add(TAG_MODULE, sizeof(*module) + name_size);

	module->start = (u32)(uintptr_t)contents;
	module->end = module->start + (u32)size;
	format(module->name, name_size, "%s", name);
}

/* These two formats have four bytes a pixel. A device of any other may have no frame buffer at all. */
static bool can_draw_on(const EFI_GRAPHICS_OUTPUT_PROTOCOL_MODE *mode)
{
	return mode && mode->Info && mode->FrameBufferBase &&
	       (mode->Info->PixelFormat == PixelRedGreenBlueReserved8BitPerColor ||
		mode->Info->PixelFormat == PixelBlueGreenRedReserved8BitPerColor);
}

/* The console's device if it will do, and else the first that does (Linux, find_gop). */
static const EFI_GRAPHICS_OUTPUT_PROTOCOL *find_video(void)
{
	EFI_GUID guid = EFI_GRAPHICS_OUTPUT_PROTOCOL_GUID;
	EFI_GUID console_out_device = {0xd3b36f2c, 0xd551, 0x11d4, {0x9a, 0x46, 0x00, 0x90, 0x27, 0x3f, 0xc1, 0x4d}};
	EFI_GRAPHICS_OUTPUT_PROTOCOL *video, *first = NULL;
	EFI_HANDLE *handles;
	UINTN count;
	void *unused;

	if (services->LocateHandleBuffer(ByProtocol, &guid, NULL, &count, &handles) != EFI_SUCCESS)
		return NULL;
	for (UINTN i = 0; i < count; i++) {
		if (services->HandleProtocol(handles[i], &guid, (void **)&video) != EFI_SUCCESS ||
		    !can_draw_on(video->Mode))
			continue;
		if (services->HandleProtocol(handles[i], &console_out_device, &unused) == EFI_SUCCESS)
			return video;
		first = first ? first : video;
	}
	return first;
}

static void add_frame_buffer(void)
{
	const EFI_GRAPHICS_OUTPUT_PROTOCOL *video = find_video();

	if (!video)
		return;
	const EFI_GRAPHICS_OUTPUT_MODE_INFORMATION *mode = video->Mode->Info;
	struct tag_frame_buffer *frame = tags_add(TAG_FRAME_BUFFER, sizeof(*frame));

	frame->address = video->Mode->FrameBufferBase;
	frame->pitch = mode->PixelsPerScanLine * 4;
	frame->width = mode->HorizontalResolution;
	frame->height = mode->VerticalResolution;
	frame->depth = 32;
	frame->type = FRAME_BUFFER_RGB;
}

/* That includes what an earlier loader, such as shim or iPXE, has taken. */
static bool ends_with_boot_services(const EFI_MEMORY_DESCRIPTOR *range)
{
	return !(range->Attribute & EFI_MEMORY_RUNTIME) &&
	       (range->Type == EfiConventionalMemory || range->Type == EfiBootServicesCode ||
		range->Type == EfiBootServicesData || range->Type == EfiLoaderCode || range->Type == EfiLoaderData);
}

static bool memory_will_be_free(u64 start, u64 end)
{
	const EFI_MEMORY_DESCRIPTOR *range;
	u64 free = 0;

	if (!memory_map_read())
		return give_up("cannot read the memory map");
	for (size_t i = 0; (range = memory_map_entry(i)) != NULL; i++) {
		u64 low = MAX(range->PhysicalStart, start);
		u64 high = MIN(range->PhysicalStart + range->NumberOfPages * EFI_PAGE_SIZE, end);

		if (low < high && ends_with_boot_services(range))
			free += high - low;
	}
	return free >= end - start ||
	       give_up("the kernel needs %#llx-%#llx, and the firmware keeps some of it", start, end);
}

static u32 multiboot_type(const EFI_MEMORY_DESCRIPTOR *range)
{
	return ends_with_boot_services(range) ? MULTIBOOT_MEMORY_AVAILABLE : MULTIBOOT_MEMORY_RESERVED;
}

static void add_map_tag(void)
{
	size_t count = 0;

	while (memory_map_entry(count))
		count++;
	struct tag_memory_map *tag = tags_add(TAG_MEMORY_MAP, sizeof(*tag) + count * sizeof(struct map_entry));
	struct map_entry *entries = (void *)(tag + 1);

	tag->entry_size = sizeof(*entries);
	for (size_t i = 0; i < count; i++)
		entries[i] = (struct map_entry){memory_map_entry(i)->PhysicalStart,
						memory_map_entry(i)->NumberOfPages * EFI_PAGE_SIZE,
						multiboot_type(memory_map_entry(i)), 0};
}

static bool prepare_entry(void)
{
	size_t size = (uintptr_t)kernel_image_end - (uintptr_t)kernel_image;
	void *copy = take_pages(size), *tables = paging_build();

	if (!copy || !tables)
		return false;
	entry = (struct kernel_entry){
		.page_table = (uintptr_t)tables,
		.from = (uintptr_t)memcpy(copy, kernel_image, size),
		.to = header->load_addr,
		.size = size,
		.zeroed = header->bss_end_addr - header->load_addr - size,
		.entry = header->entry_addr,
	};
	return memory_will_be_free(header->load_addr, header->bss_end_addr);
}

bool handover_prepare(const EFI_LOADED_IMAGE *self, const char *command_line)
{
	if (!is_clear_of_kernel((uintptr_t)self->ImageBase, self->ImageSize))
		return false;
	tags_add_text(TAG_COMMAND_LINE, command_line);
	tags_add_text(TAG_LOADER_NAME, EFI_LOADER_NAME);
	((struct tag_pointer *)tags_add(TAG_EFI64, sizeof(struct tag_pointer)))->address = (uintptr_t)efi;
	add_frame_buffer();
	return prepare_entry();
}

void handover_enter_kernel(void)
{
	add_map_tag();
	entry.information = (uintptr_t)tags_finish();
	enter_kernel(&entry);
}
