/* The serial console is a 16550 or a PL011. An option names it, or else the architecture finds it. */
#include "kernel/console.h"

#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/migration.h"
#include "kernel/options.h"
#include "kernel/serial/serial.h"
#include "kernel/time.h"
#include "lib/format.h"

#define UART_DATA 0
#define UART_IER 1
#define UART_FCR 2
#define UART_IIR 2
#define UART_LCR 3
#define UART_MCR 4
#define UART_LSR 5
#define PL011_FR 6
#define PL011_LCR_H 11
#define PL011_CR 12

#define LCR_8N1 0x03
#define LCR_DLAB 0x80
#define FCR_ENABLE_AND_CLEAR 0x07
#define IIR_FIFOS_ENABLED 0xc0
#define FIFO_BYTES 16
#define MCR_DTR_RTS 0x03
#define LSR_DR 0x01
#define LSR_THRE 0x20
#define LSR_TEMT 0x40

#define FR_BUSY 0x08
#define FR_RXFE 0x10
#define FR_TXFF 0x20
#define FR_TXFE 0x80
#define LCR_H_FEN 0x10
#define LCR_H_8_BITS 0x60
#define CR_UARTEN 0x001
#define CR_TXE_RXE 0x300

/* A busy host, or a management controller, may hold the line back for this long. */
#define PATIENCE_SECONDS 5
/* The longest record must be out before the hang alarm rings. */
#define SLOWEST_PACE 300

OPTION("console", "PLACE[,BAUD|keep[,CLOCK]]",
       "auto, none, ttyS0 to ttyS3, io,PORT or mmio|mmio16|mmio32|pl011,ADDRESS");
OPTION("pace", "300..1000000", "Send at most this many bytes a second, for a slow management controller");

static struct uart uart;
static bool present, stalled;
static u32 pace;
/* How many bytes fit once the UART shows room, and how many of those are left. */
static unsigned depth, room;

static u8 get(unsigned index)
{
	return (u8)uart_read(&uart, index);
}

static void set(unsigned index, unsigned value)
{
	uart_write(&uart, index, uart.pl011 ? value : (u8)value);
}

/* Returns a 16550's line status, or a PL011's flags in that form. */
static unsigned line_status(void)
{
	if (!uart.pl011)
		return get(UART_LSR);
	unsigned flags = get(PL011_FR);
	bool has_room = depth > 1 ? flags & FR_TXFE : !(flags & FR_TXFF);

	return (flags & FR_RXFE ? 0 : LSR_DR) | (has_room ? LSR_THRE : 0) | (flags & FR_BUSY ? 0 : LSR_TEMT);
}

/* After one time-out we stop waiting until the UART shows life again, or every byte would take as long. */
static bool wait_for(u8 status)
{
	for (u64 start = 0; !(line_status() & status); cpu_relax()) {
		start = start ? start : ticks_now();
		if (stalled || ticks_now() - start > PATIENCE_SECONDS * ticks_per_second) {
			stalled = true;
			return false;
		}
	}
	stalled = false;
	return true;
}

/* Under a hypervisor each access is an exit, so the status is read only once for each filling of the FIFO. */
static void put(char c)
{
	if (!room && !wait_for(LSR_THRE))
		return;
	room = (room ? room : depth) - 1;
	set(UART_DATA, (u8)c);
	if (pace)
		ticks_wait(ticks_per_second / pace);
}

/* An empty bus reads as all ones. We write nothing to such an address. */
bool console_try(struct uart candidate)
{
	uart = candidate;
	if (!uart.address || !uart_reach(&uart))
		return false;
	/* An idle PL011 has an empty FIFO, so its flags are never all zeros. */
	if (uart.pl011)
		return get(PL011_FR) && get(PL011_FR) != 0xff;
	if (line_status() == 0xff)
		return false;
	/* The boot loader's last bytes may still be going out. The clock's rate is not known yet, so we count tries. */
	for (unsigned tries = 0; tries < 100000 && !(line_status() & LSR_TEMT); tries++)
		cpu_relax();
	set(UART_LCR, LCR_8N1);
	return get(UART_LCR) == LCR_8N1;
}

/* Its rate stays as firmware set it. One that nothing has turned on is a virtual machine's, and has no rate. */
static void set_up_pl011(void)
{
	if (!(get(PL011_CR) & CR_UARTEN)) {
		set(PL011_LCR_H, LCR_H_8_BITS | LCR_H_FEN);
		set(PL011_CR, CR_UARTEN | CR_TXE_RXE);
	}
	uart.baud = UART_KEEP_BAUD;
	depth = (get(PL011_LCR_H) & LCR_H_FEN) && !pace ? FIFO_BYTES : 1;
}

static void set_up_16550(void)
{
	u32 divisor = uart_divisor(&uart);

	if (divisor) {
		set(UART_LCR, LCR_DLAB | LCR_8N1);
		set(UART_DATA, divisor);
		set(UART_IER, divisor >> 8);
		set(UART_LCR, LCR_8N1);
	}
	set(UART_IER, 0);
	set(UART_FCR, FCR_ENABLE_AND_CLEAR);
	set(UART_MCR, MCR_DTR_RTS);
	/*
	 * Only a 16550A or later sets both bits. Earlier parts have no FIFO, or one that loses bytes. Look-alikes in
	 * memory, as the Raspberry Pi's, may set them and have a smaller one.
	 */
	depth = (get(UART_IIR) & IIR_FIFOS_ENABLED) == IIR_FIFOS_ENABLED && !pace && !uart.width ? FIFO_BYTES : 1;
}

/* A mistake in the option must still reach someone, so the search goes on without it. */
static const char *choose(void)
{
	const char *option = option_text("console");
	enum console_choice choice = CONSOLE_AUTO;
	const char *mistake = option ? uart_parse(option, &choice, &uart) : NULL;
	struct uart asked = uart;

	if (mistake) {
		machine_refuse("console=%s: %s", option, mistake);
		return console_find();
	}
	if (choice == CONSOLE_NONE)
		return NULL;
	if (choice == CONSOLE_NAMED && console_try(asked))
		return "option";
	if (choice == CONSOLE_NAMED)
		machine_note("console=%s: no UART answers there", option);
	const char *source = console_find();

	if (choice == CONSOLE_AUTO_WITH_BAUD) {
		uart.baud = asked.baud;
		uart.clock = asked.clock;
	}
	return source;
}

void console_start(void)
{
	static const char *const kinds[] = {"io", "mmio", "mmio16", [4] = "mmio32"};
	const char *source = choose();
	char baud[12] = "keep";

	pace = (u32)option_number("pace", 0, SLOWEST_PACE, 1000000);
	present = source != NULL;
	if (!present) {
		machine_describe("console", "none");
		return;
	}
	(uart.pl011 ? set_up_pl011 : set_up_16550)();
	if (uart.baud != UART_KEEP_BAUD)
		format(baud, sizeof(baud), "%u", uart.baud);
	machine_describe("console", "%s,%#llx,%s", uart.pl011 ? "pl011" : kinds[uart.width], uart.address, baud);
	machine_describe("console-from", "%s", source);
}

bool console_present(void)
{
	return present;
}

void console_line(const char *text)
{
	if (!present)
		return;
	while (*text)
		put(*text++);
	put('\r');
	put('\n');
}

int console_receive(void)
{
	return present && (line_status() & LSR_DR) ? get(UART_DATA) : -1;
}

void console_drain(void)
{
	if (present)
		wait_for(LSR_TEMT);
}
