/* A partition under PowerVM, KVM or QEMU. */
#include "kernel/migration.h"
#include "kernel/power/firmware.h"
#include "lib/memory.h"

#define H_ENTER 0x08
#define H_GET_TERM_CHAR 0x54
#define H_PUT_TERM_CHAR 0x58
#define H_PERFMON 0x7c
#define H_REGISTER_VPA 0xdc
#define H_CEDE 0xe0
#define H_SET_MODE 0x31c
#define H_REGISTER_PROC_TBL 0x37c

#define MODE_TRANSLATION_ON_INTERRUPT 3
#define MODE_LITTLE_ENDIAN_INTERRUPTS 4
#define VPA_REGISTER BIT(45)
#define PERFMON_ENABLE BIT(63)
#define PROC_TABLE_NEW_RADIX 0x1c
#define RTAS_CELLS 16

#define HYPERCALL(...) hypercall((u64[HYPERCALL_WORDS]){__VA_ARGS__})

/* Does nothing without that service. `results` gets those after the status. */
static void rtas_call(enum rtas_service service, const u32 *arguments, u32 argument_count, u32 *results,
		      u32 result_count)
{
	static u32 cells[3 + RTAS_CELLS] __attribute__((aligned(8)));
	u32 *answer = cells + 3 + argument_count;

	/* RTAS is 32-bit code. */
	if (!firmware.rtas_entry || !firmware.rtas_tokens[service] || (uintptr_t)cells >> 32)
		return;
	cells[0] = firmware.rtas_tokens[service];
	cells[1] = argument_count;
	cells[2] = result_count + 1;
	for (u32 i = 0; i < argument_count; i++)
		cells[3 + i] = arguments[i];
	firmware_call_32(firmware.rtas_entry, (uintptr_t)cells, firmware.rtas_base);
	for (u32 i = 0; i < result_count; i++)
		results[i] = answer[1 + i];
}

/* The hypervisor keeps the PMU's registers across a dispatch only if the virtual processor area says they are used. */
static void ask_for_pmu(void)
{
	static struct {
		u32 descriptor;
		u16 size;
		u8 before[0xbb - 6], pmu_in_use, after[1024 - 0xbc];
	} area __attribute__((aligned(1024))) = {.descriptor = 0xd397d781, .size = sizeof(area), .pmu_in_use = 1};
	s64 registered = HYPERCALL(H_REGISTER_VPA, VPA_REGISTER, firmware.boot_cpu, (uintptr_t)&area);

	if (registered)
		machine_note("H_REGISTER_VPA gave %lld: the hypervisor need not preserve the PMU's registers",
			     registered);
	/* Only PowerVM has this call, and refuses it if the partition may not collect performance information. */
	machine_describe("h-perfmon", "%lld", HYPERCALL(H_PERFMON, PERFMON_ENABLE, 0));
}

/* After kexec the modes are as Linux left them. Before POWER8 there are none, and the calls fail. */
static void start(void)
{
	HYPERCALL(H_SET_MODE, 0, MODE_LITTLE_ENDIAN_INTERRUPTS);
	HYPERCALL(H_SET_MODE, 0, MODE_TRANSLATION_ON_INTERRUPT);
	ask_for_pmu();
}

static size_t write(const char *text, size_t size)
{
	u64 packed[2] = {0};

	size = MIN(size, sizeof(packed));
	memcpy(packed, text, size);
	return HYPERCALL(H_PUT_TERM_CHAR, firmware.terminal, size, packed[0], packed[1]) ? 0 : size;
}

static void idle(void)
{
	HYPERCALL(H_CEDE);
}

static void read_date(u32 date[7])
{
	rtas_call(RTAS_TIME_OF_DAY, NULL, 0, date, 7);
}

static void end(enum ending ending)
{
	static const u32 any_power_on_event[] = {~0U, ~0U};

	if (ending == END_REBOOT)
		rtas_call(RTAS_REBOOT, NULL, 0, NULL, 0);
	if (ending == END_POWEROFF)
		rtas_call(RTAS_POWER_OFF, any_power_on_event, ARRAY_SIZE(any_power_on_event), NULL, 0);
}

/* A group is 128 bytes, and eight entries. A partition that uses radix translation has no table. */
static bool map(u64 hash, u64 high, u64 low)
{
	return firmware.hash_table_bits > 7 &&
	       !HYPERCALL(H_ENTER, 0, (hash & low_bits(firmware.hash_table_bits - 7)) * 8, high, low);
}

bool pseries_register_processes(const void *table)
{
	return !HYPERCALL(H_REGISTER_PROC_TBL, PROC_TABLE_NEW_RADIX, (uintptr_t)table);
}

const struct platform platform_pseries = {"pseries", start, write, idle, read_date, end, map};

void migration_request(void)
{
	static const char reason[] = "barepmu asks to be migrated";

	rtas_call(RTAS_OS_TERM, &(const u32){(u32)(uintptr_t)reason}, 1, NULL, 0);
}

/* The hypervisor hands over up to 16 bytes at once. Bare metal is never migrated, and reads nothing. */
int console_receive(void)
{
	static u64 words[HYPERCALL_WORDS];
	static u64 taken;

	if (platform != &platform_pseries)
		return -1;
	if (taken == words[1]) {
		taken = 0;
		words[0] = H_GET_TERM_CHAR;
		words[1] = firmware.terminal;
		if (hypercall(words))
			words[1] = 0;
	}
	return taken < words[1] ? ((const u8 *)&words[2])[taken++] : -1;
}
