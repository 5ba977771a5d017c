/* What ACPI tells of a PC. */
#pragma once

#include "kernel/firmware/acpi.h"
#include "kernel/x86/firmware.h"

void acpi_start(void);
/* A register of the FADT: by its newer field if that is set, else by the older one, which is a port. */
struct acpi_register acpi_fixed_register(size_t newer_offset, size_t older_offset, unsigned bytes);
u32 acpi_read(struct acpi_register reg);
void acpi_write(struct acpi_register reg, u32 value);

/* The MADT. */

struct acpi_cpu {
	size_t place;
	u32 id;
};

/* From {0}, steps through the CPUs that firmware calls enabled. One may be listed twice. */
bool acpi_next_cpu(struct acpi_cpu *cpu);

struct acpi_pin {
	uintptr_t ioapic; /* 0 if there is none */
	unsigned number;
	bool active_low;
};

/* Where an ISA interrupt arrives. */
struct acpi_pin acpi_pin_of(unsigned irq);
