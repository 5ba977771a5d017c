/* The UEFI application has the kernel inside it. It reads options and scripts, and leaves the boot services. */
#pragma once

#include <efi.h>

#include "lib/types.h"

#define COMMAND_LINE_SIZE 8192

extern EFI_SYSTEM_TABLE *efi;
extern EFI_BOOT_SERVICES *services;

EFI_STATUS efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

/* Shows why the kernel will not start, on the firmware's console, and returns false. */
bool give_up(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* Zeroed pages that end by this address, or NULL after give_up(). */
void *take_pages_up_to(u64 last, size_t size);

/* Puts barepmu.cfg into the command line, and adds each *.pmu as a module. Both lie beside the image, if anywhere. */
bool files_read(const EFI_LOADED_IMAGE *self, char command_line[COMMAND_LINE_SIZE]);

/* These add to the command line, and are false after give_up(). */
bool options_add_file(char line[COMMAND_LINE_SIZE], const char *name, const void *bytes, size_t size);
bool options_add_entry(char line[COMMAND_LINE_SIZE], const EFI_LOADED_IMAGE *self);

/* Reads the memory map afresh. Its entries go from index 0, and are NULL past the last. */
bool memory_map_read(void);
const EFI_MEMORY_DESCRIPTOR *memory_map_entry(size_t index);
/* It leaves the final memory map read. */
bool leave_boot_services(EFI_HANDLE image);

/* Each architecture supplies the rest. What is false or NULL is so after give_up(). */
extern const char kernel_image[], kernel_image_end[];

/* Zeroed pages that the kernel can reach. */
void *take_pages(size_t size);
bool handover_begin(void);
void handover_add_module(const char *name, const char *contents, size_t size);
/* Does all else that needs the boot services. */
bool handover_prepare(const EFI_LOADED_IMAGE *self, const char *command_line);
_Noreturn void handover_enter_kernel(void);
