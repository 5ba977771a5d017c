#include "lib/uart.h"

#include "tests/unit/unit.h"

static void reads_each_form(void **state)
{
	static const struct {
		const char *text;
		enum console_choice choice;
		u64 address;
		unsigned width, divisor;
	} cases[] = {
		{"auto", CONSOLE_AUTO, 0, 0, 1},
		{"auto,keep", CONSOLE_AUTO_WITH_BAUD, 0, 0, 0},
		{"none", CONSOLE_NONE, 0, 0, 1},
		{"ttyS3,9600n8", CONSOLE_NAMED, 0x2e8, 0, 12},
		{"io,0xe000,57600", CONSOLE_NAMED, 0xe000, 0, 2},
		{"mmio,0xfe032001", CONSOLE_NAMED, 0xfe032001, 1, 1},
		{"pl011,0x9000000,keep", CONSOLE_NAMED, 0x9000000, 4, 0},
		{"mmio16,0xfe032000,keep", CONSOLE_NAMED, 0xfe032000, 2, 0},
		{"mmio32,0x4010000000,115200,48000000", CONSOLE_NAMED, 0x4010000000, 4, 26},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		enum console_choice choice;
		struct uart uart;

		assert_null(uart_parse(cases[i].text, &choice, &uart));
		assert_int_equal(choice, cases[i].choice);
		assert_int_equal(uart.address, cases[i].address);
		assert_int_equal(uart.width, cases[i].width);
		assert_int_equal(uart_divisor(&uart), cases[i].divisor);
	}
}

static void refuses_mistakes(void **state)
{
	static const char *const mistakes[] = {
		"",
		"ttyS",
		"ttyS4",
		"ttyS10",
		"tty0",
		"io",
		"io,0",
		"io,0x10000",
		"mmio32,0x1002",
		"mmio64,0x1000",
		"ttyS0,",
		"ttyS0,0",
		"ttyS0,1",
		"ttyS0,230400",
		"ttyS0,9600e7",
		"ttyS0,9600,0",
		"ttyS0,9600,1843200,x",
		"none,9600",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
		enum console_choice choice;
		struct uart uart;

		if (!uart_parse(mistakes[i], &choice, &uart))
			fail_msg("accepted: %s", mistakes[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(reads_each_form), cmocka_unit_test(refuses_mistakes)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
