/* The TSC's rate on a PC with no PIT, ACPI timer or HPET. QEMU fills in neither leaf 0x15 nor leaf 0x16. */
#include "tests/unit/unit.h"

#ifdef __x86_64__
#include "kernel/x86/cpu.h"

static struct cpuid leaves[0x17];

#define cpuid(leaf, subleaf) leaves[leaf]
#include "kernel/x86/tsc.c" /* NOLINT(bugprone-suspicious-include): the macro above must reach it */

struct machine machine;
u64 ticks_per_second;
bool pit_is_clock, ticks_stand_still;
static const char *logged_source;
static unsigned notes;

void machine_describe(const char *key, const char *pattern, ...)
{
	va_list arguments;

	assert_string_equal(key, "ticks-from");
	va_start(arguments, pattern);
	logged_source = va_arg(arguments, const char *);
	va_end(arguments);
}

void machine_note(const char *pattern, ...)
{
	notes += pattern != NULL;
}

void ticks_wait(u64 ticks)
{
	(void)ticks;
}

void pit_start(void)
{
}

void pit_latch(void)
{
}

u16 pit_count(void)
{
	return 0;
}

void pit_choose_clock(void)
{
}

u64 pit_ticks(void)
{
	return 0;
}

u32 hpet_start(void)
{
	return 0;
}

u32 hpet_count(void)
{
	return 0;
}

struct acpi_register acpi_fixed_register(size_t newer_offset, size_t older_offset, unsigned bytes)
{
	(void)newer_offset, (void)older_offset;
	return (struct acpi_register){.bytes = bytes};
}

u32 acpi_read(struct acpi_register reg)
{
	return reg.bytes;
}

static void takes_the_best_leaf(void **state)
{
	static const struct {
		const char *source;
		u64 rate;
		unsigned model;
		struct cpuid crystal;
		u32 base_megahertz;
	} cases[] = {
		{"cpuid", 3187200000, 0x97, {2, 166, 38400000, 0}, 3200},
		{"base-frequency", 4000000000, 0x5e, {2, 334, 0, 0}, 4000},
		{"cpuid", 2200000000, 0x5f, {3, 264, 0, 0}, 0},
		{"guess", 2000000000, 0x5e, {2, 334, 0, 0}, 0},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		machine = (struct machine){.family = 6, .model = cases[i].model};
		leaves[0x15] = cases[i].crystal;
		leaves[0x16].eax = cases[i].base_megahertz;
		ticks_per_second = notes = 0;
		tsc_calibrate();
		assert_string_equal(logged_source, cases[i].source);
		assert_int_equal(ticks_per_second, cases[i].rate);
		assert_int_equal(notes, text_equal(logged_source, "guess"));
	}
}
#else
static void takes_the_best_leaf(void **state)
{
	(void)state;
	skip();
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(takes_the_best_leaf)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
