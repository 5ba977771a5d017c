/* The kernel runs wherever it is put. An Arm machine need have no memory below 4 GiB. */
#include "boot/arm64/uefi.h"
#include "boot/efi/loader.h"
#include "lib/format.h"
#include "lib/memory.h"

/* The kernel maps memory to its own address, and keeps what is above this for its stacks. */
#define LAST_ADDRESS (BIT(47) - 1)
/* In the Image's header. It includes the bss. */
#define IMAGE_SIZE_OFFSET 16

_Noreturn void enter_kernel(void *kernel, const struct uefi_handover *handover, const void *kernel_end);

static struct uefi_handover *handover;
static char *kernel;
static u64 kernel_size;

void *take_pages(size_t size)
{
	return take_pages_up_to(LAST_ADDRESS, size);
}

bool handover_begin(void)
{
	handover = take_pages(sizeof(*handover));
	return handover != NULL;
}

void handover_add_module(const char *name, const char *contents, size_t size)
{
	char *kept = handover->names[handover->module_count];

	format(kept, sizeof(handover->names[0]), "%s", name);
	handover->modules[handover->module_count++] = (struct boot_module){kept, contents, size};
}

bool handover_prepare(const EFI_LOADED_IMAGE *self, const char *command_line)
{
	EFI_TIME now;

	(void)self;
	handover->system_table = (uintptr_t)efi;
	format(handover->command_line, sizeof(handover->command_line), "%s", command_line);
	if (efi->RuntimeServices->GetTime(&now, NULL) == EFI_SUCCESS)
		memcpy(handover->date, (u32[]){now.Year, now.Month, now.Day, now.Hour, now.Minute, now.Second},
		       sizeof(handover->date));
	memcpy(&kernel_size, kernel_image + IMAGE_SIZE_OFFSET, sizeof(kernel_size));
	kernel = take_pages(kernel_size);
	return kernel && memcpy(kernel, kernel_image, (uintptr_t)kernel_image_end - (uintptr_t)kernel_image);
}

/* Only free memory counts as usable, so the kernel overwrites neither the scripts nor the firmware's tables. */
void handover_enter_kernel(void)
{
	const EFI_MEMORY_DESCRIPTOR *range;

	for (size_t i = 0; (range = memory_map_entry(i)) != NULL; i++)
		if (range->Type == EfiConventionalMemory && (range->Attribute & EFI_MEMORY_WB))
			ranges_add(&handover->usable, range->PhysicalStart, range->NumberOfPages * EFI_PAGE_SIZE);
	enter_kernel(kernel, handover, kernel + kernel_size);
}
