#include "lib/uart.h"

#include "lib/text.h"

/* If their rates differ by more than 3%, the two ends of a line drift half a bit apart within a byte. */
#define RATE_TOLERANCE 32

const u16 uart_legacy_ports[UART_LEGACY_PORTS] = {0x3f8, 0x2f8, 0x3e8, 0x2e8};

struct field {
	const char *start;
	size_t length;
};

/* `rest` becomes NULL after the last field. */
static struct field next_field(const char **rest)
{
	struct field field = {*rest ? *rest : "", 0};

	field.length = text_until(field.start, ',');
	*rest = field.start[field.length] ? field.start + field.length + 1 : NULL;
	return field;
}

static bool field_is(struct field field, const char *text)
{
	return text_span_equal(field.start, field.length, text);
}

static bool read_number(struct field field, u64 most, u64 *number)
{
	return text_to_number(field.start, field.length, number) && *number && *number <= most;
}

u32 uart_divisor(const struct uart *uart)
{
	u64 wanted = 16ULL * uart->baud, divisor = wanted ? (uart->clock + wanted / 2) / wanted : 0;
	u64 needed = divisor * wanted, error = MAX(needed, uart->clock) - MIN(needed, uart->clock);

	return divisor <= 0xffff && error <= uart->clock / RATE_TOLERANCE ? (u32)divisor : 0;
}

static const char *parse_place(const char **rest, enum console_choice *choice, struct uart *uart)
{
	static const char *const kinds[] = {"io", "mmio", "mmio16", "mmio32", "pl011"};
	struct field kind = next_field(rest);
	const char *legacy = text_after(kind.start, "ttyS");

	*choice = CONSOLE_NAMED;
	if (field_is(kind, "auto")) {
		*choice = *rest ? CONSOLE_AUTO_WITH_BAUD : CONSOLE_AUTO;
		return NULL;
	}
	if (legacy && kind.length == 5 && *legacy >= '0' && *legacy < '0' + UART_LEGACY_PORTS) {
		uart->address = uart_legacy_ports[*legacy - '0'];
		return NULL;
	}
	for (unsigned i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!field_is(kind, kinds[i]))
			continue;
		uart->pl011 = field_is(kind, "pl011");
		uart->width = uart->pl011 ? 4 : (1U << i) / 2;
		if (!read_number(next_field(rest), i ? BIT(52) : 0xfff8, &uart->address))
			return i ? "expected a memory address" : "expected a port from 1 to 0xfff8";
		return i && uart->address % uart->width ? "the address is no multiple of the register width" : NULL;
	}
	return "expected auto, none, ttyS0 to ttyS3, io,PORT, or mmio, mmio16, mmio32 or pl011 and an address";
}

static const char *parse_speed(const char **rest, struct uart *uart)
{
	struct field baud = next_field(rest);
	u64 number = UART_KEEP_BAUD;

	/* As on Linux's command line. There is no other framing. */
	if (baud.length > 2 && text_after(baud.start + baud.length - 2, "n8"))
		baud.length -= 2;
	if (!field_is(baud, "keep") && !read_number(baud, ~0U, &number))
		return "expected a baud rate, or keep";
	uart->baud = (u32)number;
	if (*rest) {
		if (!read_number(next_field(rest), ~0U, &number) || *rest)
			return "expected the UART's clock in Hz after the baud rate, and then nothing";
		uart->clock = (u32)number;
	}
	return uart->baud == UART_KEEP_BAUD || uart_divisor(uart) ? NULL
								  : "the UART's clock cannot give that baud rate";
}

const char *uart_parse(const char *text, enum console_choice *choice, struct uart *uart)
{
	*uart = (struct uart){.baud = UART_USUAL_BAUD, .clock = UART_USUAL_CLOCK};
	if (text_equal(text, "none")) {
		*choice = CONSOLE_NONE;
		return NULL;
	}
	const char *mistake = parse_place(&text, choice, uart);

	return mistake || !text ? mistake : parse_speed(&text, uart);
}
