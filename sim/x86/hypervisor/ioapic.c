#include "sim/x86/hypervisor/ioapic.h"

#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/host_apic.h"
#include "sim/x86/hypervisor/lapic.h"

#define SELECT 0x00
#define WINDOW 0x10
#define END_OF_INTERRUPT 0x40
#define FIRST_ENTRY 0x10
#define AWAITING_EOI (1U << 14)
#define WRITABLE 0x1afff

static struct {
	u32 message, destination;
} pins[IOAPIC_PINS];

static u8 selected;

static volatile u32 *real_register(u32 index)
{
	*(volatile u32 *)physical(IOAPIC_ADDRESS + SELECT) = index;
	return physical(IOAPIC_ADDRESS + WINDOW);
}

/* A level-triggered pin is masked until the guest's EOI, since the hypervisor's own comes at once. */
static void program(unsigned pin)
{
	u32 message = pins[pin].message;
	bool silent = message & AWAITING_EOI || (message & DELIVER_MODE) == DELIVER_EXTERNAL;

	*real_register(FIRST_ENTRY + 2 * pin) = (message & (DELIVER_ACTIVE_LOW | DELIVER_LEVEL | DELIVER_MASKED)) |
						(silent ? DELIVER_MASKED : 0) | (HOST_VECTOR_IOAPIC + pin);
}

void ioapic_init(void)
{
	for (unsigned pin = 0; pin < IOAPIC_PINS; pin++)
		pins[pin].message = DELIVER_MASKED;
}

static unsigned selected_pin(void)
{
	return (selected - (unsigned)FIRST_ENTRY) / 2;
}

u32 ioapic_read(u32 offset)
{
	unsigned pin = selected_pin();

	if (offset != WINDOW)
		return offset == SELECT ? selected : 0;
	if (pin >= IOAPIC_PINS)
		return *real_register(selected);
	return selected % 2 ? pins[pin].destination : pins[pin].message;
}

static void write_selected(u32 value)
{
	unsigned pin = selected_pin();

	if (pin >= IOAPIC_PINS) {
		*real_register(selected) = value;
	} else if (selected % 2) {
		pins[pin].destination = value;
	} else {
		pins[pin].message = (value & WRITABLE) | (value & DELIVER_LEVEL ? pins[pin].message & AWAITING_EOI : 0);
		program(pin);
	}
}

void ioapic_write(u32 offset, u32 value)
{
	if (offset == SELECT)
		selected = (u8)value;
	else if (offset == WINDOW)
		write_selected(value);
	else if (offset == END_OF_INTERRUPT)
		ioapic_end_interrupt((u8)value);
}

void ioapic_raise(unsigned pin)
{
	u32 message = pins[pin].message;

	/* The guest may have masked the pin since the real one fired. */
	if (message & DELIVER_MASKED)
		return;
	if (message & DELIVER_LEVEL) {
		pins[pin].message |= AWAITING_EOI;
		program(pin);
	}
	apic_bus_send(NULL, message, pins[pin].destination >> 24);
}

void ioapic_end_interrupt(unsigned vector)
{
	for (unsigned pin = 0; pin < IOAPIC_PINS; pin++) {
		if ((u8)pins[pin].message == vector && pins[pin].message & AWAITING_EOI) {
			pins[pin].message &= ~AWAITING_EOI;
			program(pin);
		}
	}
}
