/* A PC's UART is named by ACPI's SPCR or in the BIOS data area, or else found by probing. */
#include "kernel/serial/serial.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/cpu.h"

static struct acpi_register memory_register(const struct uart *uart, unsigned index)
{
	return (struct acpi_register){uart->address + index * uart->width, true, uart->width};
}

u32 uart_read(const struct uart *uart, unsigned index)
{
	return uart->width ? acpi_read(memory_register(uart, index)) : port_in((u16)(uart->address + index));
}

void uart_write(const struct uart *uart, unsigned index, u32 value)
{
	if (uart->width)
		acpi_write(memory_register(uart, index), value);
	else
		port_out((u16)(uart->address + index), (u8)value);
}

bool uart_reach(struct uart *uart)
{
	return !uart->width || memory_map(uart->address, UART_REGISTERS * uart->width);
}

static bool try_port(u64 port)
{
	return console_try((struct uart){.address = port, .baud = UART_USUAL_BAUD, .clock = UART_USUAL_CLOCK});
}

const char *console_find(void)
{
	const u8 *bios = firmware_bios_data();
	struct uart named = uart_from_spcr();

	if (console_try(named))
		return "spcr";
	/* Some tables give AMD's UART, whose registers are four bytes apart, a width of one. */
	if (named.width == 1) {
		named.width = 4;
		if (console_try(named))
			return "spcr";
	}
	for (unsigned i = 0; bios && i < UART_LEGACY_PORTS; i++)
		if (try_port(table_number(bios, 2 * i, 2)))
			return "bios";
	for (unsigned i = 0; i < UART_LEGACY_PORTS; i++)
		if (try_port(uart_legacy_ports[i]))
			return "probe";
	return NULL;
}
