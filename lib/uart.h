/* Where a UART is, and how to drive it. */
#pragma once

#include "lib/types.h"

#define UART_KEEP_BAUD 0
#define UART_USUAL_BAUD 115200
#define UART_USUAL_CLOCK 1843200
#define UART_LEGACY_PORTS 4

struct uart {
	u64 address;
	unsigned width; /* of a register in memory, in bytes; 0 for I/O ports */
	u32 baud, clock;
	bool pl011; /* and not a 16550 */
};

enum console_choice {
	CONSOLE_AUTO,
	CONSOLE_AUTO_WITH_BAUD,
	CONSOLE_NAMED,
	CONSOLE_NONE,
};

extern const u16 uart_legacy_ports[UART_LEGACY_PORTS];

/* Reads the value of console=. Returns what is wrong with it, or NULL. */
const char *uart_parse(const char *text, enum console_choice *choice, struct uart *uart);
/* 0 if the clock cannot give the baud rate. */
u32 uart_divisor(const struct uart *uart);
