/* The device tree, whether Open Firmware holds it or it came flat. */
#pragma once

#include "boot/tree/flat_tree.h"
#include "kernel/power/hooks.h"

void tree_use_flat(const void *tree);

void open_firmware_start(uintptr_t entry);
long open_firmware_property(const char *path, const char *name, void *value, size_t size);
/* False if the firmware does not say. */
bool open_firmware_boot_cpu(u32 *number);
/* Has the firmware copy RTAS to memory that it claims for it. Returns the entry, or 0. */
u64 open_firmware_instantiate_rtas(u32 size, u64 *base);
/* Stops its devices. No call may follow. */
void open_firmware_quiesce(void);
