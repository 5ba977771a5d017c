/* Halting, restarting and powering off a PC. */
#include "kernel/console.h"
#include "kernel/interrupt.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/platform.h"
#include "kernel/x86/screen.h"
#include "kernel/x86/sleep_state.h"
#include "lib/format.h"

#define FADT_DSDT 40
#define FADT_SMI_CMD 48
#define FADT_ACPI_ENABLE 52
#define FADT_PM1A_CNT_BLK 64
#define FADT_PM1B_CNT_BLK 68
#define FADT_FLAGS 112
#define FADT_RESET_REG 116
#define FADT_RESET_VALUE 128
#define FADT_X_DSDT 140
#define FADT_X_PM1A_CNT_BLK 172
#define FADT_X_PM1B_CNT_BLK 184
#define FADT_SLEEP_CONTROL_REG 244
#define RESET_REG_SUP BIT(10)
#define HW_REDUCED_ACPI BIT(20)

#define SCI_EN 0x0001
#define SLP_TYP_AND_SLP_EN 0x3c00U
#define SLP_EN 8U /* above the three bits of the sleep type */

#define RESET_CONTROL 0xcf9
#define KEYBOARD_COMMAND 0x64

/* Nothing tells whether anyone reads a UART, so the screen's last page always stays for a while. */
#define READING_SECONDS 60
#define READING_SECONDS_WITH_UART 30

static void wait_milliseconds(unsigned milliseconds)
{
	ticks_wait(ticks_in_microseconds(1000) * milliseconds);
}

/* No single way of resetting works on every PC, so we try several. */
static void reboot(void)
{
	static const u8 no_idt[10];
	const u8 *fadt = acpi_table("FACP", 0);

	if (acpi_field(fadt, FADT_FLAGS, 4) & RESET_REG_SUP) {
		struct acpi_register reset = acpi_register_in(fadt, FADT_RESET_REG);

		/* ACPI fixes its width, whatever access size the table gives. */
		reset.bytes = 1;
		acpi_write(reset, (u32)acpi_field(fadt, FADT_RESET_VALUE, 1));
		wait_milliseconds(500);
	}
	port_out(RESET_CONTROL, 0x02);
	port_out(RESET_CONTROL, 0x06);
	wait_milliseconds(100);
	port_out(KEYBOARD_COMMAND, 0xfe);
	wait_milliseconds(500);
	__asm__ volatile("lidt %0; int3" : : "m"(no_idt));
}

static bool find_sleep_types(const u8 *fadt, u8 types[2])
{
	const u8 *table = acpi_table_at(acpi_field(fadt, FADT_X_DSDT, 8));

	if (!table)
		table = acpi_table_at(acpi_field(fadt, FADT_DSDT, 4));
	for (unsigned skip = 0; table; table = acpi_table("SSDT", skip++))
		if (aml_find_power_off(table, acpi_length(table), types))
			return true;
	return false;
}

static void enter_acpi_mode(const u8 *fadt, struct acpi_register control)
{
	u16 port = (u16)acpi_field(fadt, FADT_SMI_CMD, 4);
	u8 command = (u8)acpi_field(fadt, FADT_ACPI_ENABLE, 1);

	if (!port || !command || (acpi_read(control) & SCI_EN))
		return;
	port_out(port, command);
	for (unsigned tries = 0; tries < 3000 && !(acpi_read(control) & SCI_EN); tries++)
		wait_milliseconds(1);
}

static void power_off(void)
{
	const u8 *fadt = acpi_table("FACP", 0);
	const struct acpi_register controls[] = {acpi_fixed_register(FADT_X_PM1A_CNT_BLK, FADT_PM1A_CNT_BLK, 2),
						 acpi_fixed_register(FADT_X_PM1B_CNT_BLK, FADT_PM1B_CNT_BLK, 2)};
	u8 types[2];

	if (!find_sleep_types(fadt, types))
		return;
	if (acpi_field(fadt, FADT_FLAGS, 4) & HW_REDUCED_ACPI) {
		acpi_write(acpi_register_in(fadt, FADT_SLEEP_CONTROL_REG), (SLP_EN | (types[0] & 7U)) << 2);
	} else {
		enter_acpi_mode(fadt, controls[0]);
		for (unsigned i = 0; i < ARRAY_SIZE(controls); i++)
			acpi_write(controls[i],
				   (acpi_read(controls[i]) & ~SLP_TYP_AND_SLP_EN) | (SLP_EN | (types[i] & 7U)) << 10);
	}
	wait_milliseconds(3000);
}

static void hold_screen(enum ending ending)
{
	for (unsigned left = console_present() ? READING_SECONDS_WITH_UART : READING_SECONDS; left; left--) {
		char text[40];

		screen_write_row(
			screen_rows() - 1, text,
			format(text, sizeof(text), "%s in %u s", ending == END_REBOOT ? "reboot" : "power-off", left));
		ticks_wait(ticks_per_second);
	}
}

void machine_end(enum ending ending)
{
	interrupts_enable(false);
	console_drain();
	if (ending != END_HALT && screen_rows())
		hold_screen(ending);
	if (ending == END_REBOOT)
		reboot();
	if (ending == END_POWEROFF) {
		power_off();
		console_line("# ACPI does not power this machine off, so it halts.");
	}
	for (;;)
		__asm__ volatile("cli; hlt");
}
