/* The sources from which kernel/arm64/firmware.h is filled. */
#pragma once

#include "kernel/arm64/firmware.h"

/* False if no device tree is there. This maps it, and must come before the other two. */
bool tree_open(u64 address);
/* Reads the memory, the command line and the initrd. */
void tree_read_handover(void);
void tree_read_machine(void);

/* False if the tables list no CPU. */
bool acpi_read_machine(const u8 *root_pointer);
