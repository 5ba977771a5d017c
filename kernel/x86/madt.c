/* ACPI's table of CPUs and interrupt controllers. */
#include "kernel/x86/acpi.h"

#define ENABLED 1
#define POLARITY_LOW 3
#define USUAL_IOAPIC 0xfec00000

enum entry_type {
	LOCAL_APIC = 0,
	IO_APIC = 1,
	OVERRIDE = 2,
	LOCAL_X2APIC = 9,
};

bool acpi_next_cpu(struct acpi_cpu *cpu)
{
	const u8 *madt = acpi_table("APIC", 0);

	for (size_t at = cpu->place; (at = madt_next_entry(madt, at)) != 0;) {
		bool wide = madt[at] == LOCAL_X2APIC;

		if (!wide && madt[at] != LOCAL_APIC)
			continue;
		*cpu = (struct acpi_cpu){at, (u32)(wide ? acpi_field(madt, at + 4, 4) : acpi_field(madt, at + 3, 1))};
		/* An id of all ones marks an empty place. */
		if ((acpi_field(madt, at + (wide ? 8 : 4), 4) & ENABLED) && cpu->id != (wide ? ~0U : 0xff))
			return true;
	}
	return false;
}

struct acpi_pin acpi_pin_of(unsigned irq)
{
	const u8 *madt = acpi_table("APIC", 0);
	struct acpi_pin pin = {0, irq, false};
	unsigned global = irq;

	if (!madt)
		return (struct acpi_pin){USUAL_IOAPIC, irq, false};
	for (size_t at = 0; (at = madt_next_entry(madt, at)) != 0;) {
		if (madt[at] == OVERRIDE && acpi_field(madt, at + 3, 1) == irq) {
			global = (unsigned)acpi_field(madt, at + 4, 4);
			pin.active_low = (acpi_field(madt, at + 8, 2) & 3) == POLARITY_LOW;
		}
	}
	for (size_t at = 0; (at = madt_next_entry(madt, at)) != 0;) {
		unsigned first = (unsigned)acpi_field(madt, at + 8, 4);

		if (madt[at] == IO_APIC && first <= global && (!pin.ioapic || global - first < pin.number)) {
			pin.ioapic = (uintptr_t)acpi_field(madt, at + 4, 4);
			pin.number = global - first;
		}
	}
	return pin;
}
