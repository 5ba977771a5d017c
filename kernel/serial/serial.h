/* What the serial console and an architecture ask of each other. */
#pragma once

#include "lib/uart.h"

/* We use no register beyond these. */
#define UART_REGISTERS 16

void console_start(void);
bool console_present(void);
/* Waits, for a while, until the last byte has left. */
void console_drain(void);
/* Takes this UART for the console, and returns whether it answers. */
bool console_try(struct uart candidate);
/* Its address is 0 if ACPI names none that we can drive. */
struct uart uart_from_spcr(void);

/* Each architecture supplies the rest. This tries UARTs until one answers, and returns what told of it, or NULL. */
const char *console_find(void);
/* Makes its registers accessible, if they can be. */
bool uart_reach(struct uart *uart);
u32 uart_read(const struct uart *uart, unsigned index);
void uart_write(const struct uart *uart, unsigned index, u32 value);
