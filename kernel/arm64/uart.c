/* An Arm machine's UART is in memory, where its firmware says. */
#include "kernel/arm64/firmware.h"
#include "kernel/arm64/memory.h"
#include "kernel/guard.h"
#include "kernel/serial/serial.h"

/* Reading it changes nothing, in a 16550 or a PL011. */
#define HARMLESS_REGISTER 1

u32 uart_read(const struct uart *uart, unsigned index)
{
	uintptr_t at = uart->address + index * uart->width;

	return uart->width == 4 ? device_read(at) : uart->width == 2 ? *(volatile u16 *)at : *(volatile u8 *)at;
}

void uart_write(const struct uart *uart, unsigned index, u32 value)
{
	uintptr_t at = uart->address + index * uart->width;

	if (uart->width == 4)
		device_write(at, value);
	else if (uart->width == 2)
		*(volatile u16 *)at = (u16)value;
	else
		device_write_byte(at, value);
}

static void touch(void *uart)
{
	uart_read(uart, HARMLESS_REGISTER);
}

/* A load from an address that no device has may abort. No UART here can be taken to have a PC's clock. */
bool uart_reach(struct uart *uart)
{
	struct abort_reason aborted;

	if (uart->clock == UART_USUAL_CLOCK)
		uart->baud = UART_KEEP_BAUD;
	return uart->width && memory_map_device(uart->address, UART_REGISTERS * uart->width) &&
	       guard_call(touch, uart, &aborted);
}

const char *console_find(void)
{
	if (console_try(firmware.uart))
		return "device-tree";
	return console_try(uart_from_spcr()) ? "spcr" : NULL;
}
