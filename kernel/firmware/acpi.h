/* ACPI's static tables. No AML is run. */
#pragma once

#include "kernel/firmware/tables.h"

#define ACPI_HEADER_SIZE 36

/* Takes the RSDP, or NULL. */
void acpi_use(const u8 *pointer);
/* The table with this signature that has `skip` of its kind before it, or NULL. */
const u8 *acpi_table(const char *signature, unsigned skip);
const u8 *acpi_table_at(u64 address);
size_t acpi_length(const u8 *table);
/* Returns 0 if there is no table, or if its revision ends before the field. */
u64 acpi_field(const u8 *table, size_t offset, size_t size);

struct acpi_register {
	u64 address; /* 0 if there is none */
	bool in_memory;
	unsigned bytes;
};

/* A Generic Address Structure in a table. */
struct acpi_register acpi_register_in(const u8 *table, size_t offset);

/* The offset of the entry after this one, or of the first after 0. It is 0 after the last. */
size_t madt_next_entry(const u8 *madt, size_t at);
