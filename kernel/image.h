/* The kernel's own memory, as the linker script lays it out: code and constants, then data. */
#pragma once

extern const char image_start[], image_data[], image_end[];
