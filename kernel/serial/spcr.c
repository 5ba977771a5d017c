/* ACPI's Serial Port Console Redirection table. */
#include "kernel/firmware/acpi.h"
#include "kernel/serial/serial.h"

#define SPCR_TYPE 36
#define SPCR_ADDRESS 40
#define SPCR_BAUD 58
#define SPCR_16450 1
#define SPCR_PL011 3
#define SPCR_SBSA_32_BIT 0xd
#define SPCR_SBSA 0xe
#define SPCR_BCM2835 0x10
#define SPCR_16550_BY_ADDRESS 0x12

/* Only a UART at a port can be trusted to have the usual clock. Firmware has set up any other. */
struct uart uart_from_spcr(void)
{
	static const u32 bauds[] = {[3] = 9600, [4] = 19200, [6] = 57600, [7] = 115200};
	const u8 *spcr = acpi_table("SPCR", 0);
	struct acpi_register place = acpi_register_in(spcr, SPCR_ADDRESS);
	u64 type = acpi_field(spcr, SPCR_TYPE, 1), baud = acpi_field(spcr, SPCR_BAUD, 1);

	if (type == SPCR_PL011 || type == SPCR_SBSA_32_BIT || type == SPCR_SBSA || type == SPCR_BCM2835)
		return (struct uart){.address = place.address, .width = 4, .pl011 = type != SPCR_BCM2835};
	if (type > SPCR_16450 && type != SPCR_16550_BY_ADDRESS)
		return (struct uart){0};
	return (struct uart){place.address, place.in_memory ? place.bytes : 0,
			     !place.in_memory && baud < ARRAY_SIZE(bauds) ? bauds[baud] : UART_KEEP_BAUD,
			     UART_USUAL_CLOCK, false};
}
