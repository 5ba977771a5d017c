/* The PMUv3 driver describes each version rightly, over a file of registers. The numbers here are not the driver's. */
#include <stdlib.h>
#include <string.h>

#include "kernel/boot_info.h"
#include "kernel/cpu.h"
#include "kernel/interrupt.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "pmu/counter.h"
#include "pmu/driver.h"
#include "tests/unit/unit.h"

enum {
	DFR0 = 0xc028,
	DFR1 = 0xc029,
	INTENSET = 0xc4f1,
	INTENCLR = 0xc4f2,
	ICNTR = 0xdca0,
	ICFILTR = 0xdcb0,
	CR = 0xdce0,
	CNTENSET = 0xdce1,
	CNTENCLR = 0xdce2,
	OVSCLR = 0xdce3,
	CEID0 = 0xdce6,
	CEID1 = 0xdce7,
	OVSSET = 0xdcf3,
	EVCNTR0 = 0xdf40,
	EVTYPER0 = 0xdf60,
};

struct boot_info boot_info;
static u64 file[0x10000];
static u32 refused;
static unsigned cpu;

u64 register_read(u32 number)
{
	return file[number & 0xffff];
}

void register_write(u32 number, u64 value)
{
	static const u32 pairs[][2] = {{CNTENSET, CNTENCLR}, {INTENSET, INTENCLR}, {OVSSET, OVSCLR}};

	for (unsigned i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (number == pairs[i][0] || number == pairs[i][1]) {
			file[pairs[i][0]] = number == pairs[i][0] ? file[number] | value : file[pairs[i][0]] & ~value;
			return;
		}
	}
	file[number & 0xffff] = value | (number == CR ? file[CR] & 0xf800 : 0);
}

fault_code register_try_read(u32 number, u64 *value)
{
	*value = register_read(number);
	return number == refused;
}

fault_code register_try_write(u32 number, u64 value)
{
	register_write(number, value);
	return NO_FAULT;
}

u64 direct_read(u32 number)
{
	return register_read(number);
}

fault_code direct_try_read(u32 number, u64 *value)
{
	return register_try_read(number, value);
}

void pmi_attach(enum pmi_delivery delivery, pmi_handler *handler)
{
	(void)delivery, (void)handler;
}

void pmi_detach(void)
{
}

const char *pmi_obstacle(enum pmi_delivery delivery)
{
	(void)delivery;
	return NULL;
}

bool interrupts_enable(bool enable)
{
	return enable;
}

unsigned cpu_index(void)
{
	return cpu;
}

void *memory_take(size_t size)
{
	return calloc(1, size);
}

u64 option_number(const char *name, u64 usual, u64 least, u64 most)
{
	(void)name, (void)least, (void)most;
	return usual;
}

void machine_note(const char *pattern, ...)
{
	fail_msg("a note: %s", pattern);
}

/* Makes the calling CPU a new one, which advertises SW_INCR, instructions and cycles. pmu_here() then probes it. */
static void new_core(u64 version, u64 counters)
{
	memset(file, 0, sizeof(file));
	file[DFR0] = version << 8;
	file[CR] = counters << 11;
	file[CEID0] = 0x20101;
	refused = 0;
	cpu++;
}

static void each_version_has_its_widths(void **state)
{
	static const unsigned rows[][4] = {
		/* PMUVer, version, width, bits of an event */
		{1, 300, 32, 10}, {4, 301, 32, 16}, {5, 304, 32, 16}, {6, 305, 64, 16},
		{7, 307, 64, 16}, {8, 308, 64, 16}, {9, 309, 64, 16}, {10, 309, 64, 16},
	};

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(rows); i++) {
		new_core(rows[i][0], 6);
		struct pmu *pmu = pmu_here();

		pmu_reset(pmu);
		assert_int_equal(pmu->version, rows[i][1]);
		assert_int_equal(pmu->counter_count, 7);
		assert_int_equal(pmu->counters[0].width, 64);
		assert_int_equal(pmu_typical_counter(pmu)->width, rows[i][2]);
		assert_int_equal(file[CR] & 0xff, rows[i][2] == 64 ? 0xc1 : 0x41);
		assert_int_equal(pmu_raw_event(BIT(rows[i][3]) - 1, 0).counters, 0x7e);
		assert_int_equal(pmu_raw_event(BIT(rows[i][3]), 0).counters, 0);
	}
}

static void absence_has_its_reason(void **state)
{
	(void)state;
	new_core(0, 6);
	assert_non_null(strstr(pmu_here()->absence, "pmu=on"));
	new_core(15, 6);
	assert_non_null(strstr(pmu_here()->absence, "own design"));
	new_core(1, 6);
	refused = CR;
	assert_non_null(strstr(pmu_here()->absence, "withholds"));
}

static void the_33rd_counter_starts_overflows_and_stops(void **state)
{
	(void)state;
	new_core(9, 31);
	file[DFR1] = BIT(36);
	struct pmu *pmu = pmu_here();
	struct pmu_counter *last = &pmu->counters[32];

	pmu_reset(pmu);
	assert_null(pmu_driver_flaw());
	assert_int_equal(pmu->counter_count, 33);
	assert_string_equal(last->name, "instr");
	assert_ptr_equal(pmu_first(pmu, pmu->events[EVENT_INSTRUCTIONS].counters & pmu_counters_with(pmu, PMU_FIXED)),
			 last);
	pmu_configure(last, (struct pmu_setting){pmu->events[EVENT_INSTRUCTIONS], RING_USER, .interrupt = true});
	pmu_load(last, 5);
	pmu_run(pmu_counters_with(pmu, 0));
	assert_int_equal(file[ICFILTR], 0x80000000);
	assert_int_equal(file[ICNTR], -5ULL);
	assert_int_equal(file[CNTENSET], 0x1ffffffff);
	file[OVSSET] = 0x180000001;
	assert_int_equal(pmu_overflowed(pmu_counters_with(pmu, 0)), 0x100000003);
	pmu_end_level();
	assert_int_equal(file[OVSSET], 0x80000001);
	pmu_stop(last);
	assert_int_equal(file[CNTENSET], 0xffffffff);
}

static void a_trapped_instruction_counter_is_named(void **state)
{
	(void)state;
	new_core(9, 6);
	file[DFR1] = BIT(36);
	refused = ICNTR;
	assert_int_equal(pmu_here()->counter_count, 7);
	assert_non_null(strstr(pmu_here()->untested, "instruction counter"));
}

static void events_follow_pmceid(void **state)
{
	(void)state;
	new_core(4, 4);
	file[CEID0] = BIT(0x10) | BIT(32 + 4);
	file[CEID1] = BIT(0x21 - 32);
	const struct pmu *pmu = pmu_here();

	assert_int_equal(pmu->events[EVENT_INSTRUCTIONS].counters, 0);
	assert_int_equal(pmu->events[EVENT_CYCLES].counters, 1);
	assert_int_equal(pmu->events[EVENT_BRANCHES].counters, 0x1e);
	assert_int_equal(pmu->events[EVENT_BRANCH_MISSES].code, 0x10);
	assert_null(pmu_raw_event(0x4004, 0).caveat);
	assert_non_null(pmu_raw_event(0x4, 0).caveat);
	/* CHAIN goes on pmc1 and pmc3. */
	assert_int_equal(pmu_raw_event(0x1e, 0).counters, 0x14);
}

static void a_reset_clears_unknown_state(void **state)
{
	(void)state;
	new_core(1, 6);
	file[CNTENSET] = file[INTENSET] = file[OVSSET] = 0x8000001e;
	pmu_reset(pmu_here());
	assert_int_equal(pmu_counters_with(pmu_here(), 0), 0x7f);
	assert_int_equal(file[CNTENSET] | file[INTENSET] | file[OVSSET], 0);
	assert_int_equal(file[EVTYPER0 + 5], 0xc0000000);
}

static void firmware_keeps_its_counter(void **state)
{
	(void)state;
	new_core(1, 6);
	file[CR] |= 1;
	file[CNTENSET] = 4;
	file[INTENSET] = file[OVSSET] = 5;
	file[EVTYPER0 + 2] = 0x11;
	file[EVCNTR0 + 2] = 77;
	struct pmu *pmu = pmu_here();

	pmu_reset(pmu);
	assert_int_equal(pmu_counters_with(pmu, 0), 0x77);
	assert_true(file[CNTENSET] == 4 && file[INTENSET] == 4 && file[OVSSET] == 4);
	assert_true(file[EVTYPER0 + 2] == 0x11 && file[EVCNTR0 + 2] == 77);
	for (const struct pmu_gate *gate = pmu->counters[0].gates; gate->name; gate++)
		assert_false(gate->shared);
}

static void a_gate_shuts_by_the_clear_register(void **state)
{
	(void)state;
	new_core(1, 6);
	const struct pmu_gate *gates = pmu_here()->counters[2].gates;
	struct register_write enable = gate_shutting(&gates[0], 7), filter = gate_shutting(&gates[1], 8);

	assert_true(enable.number == CNTENCLR && enable.value == 2);
	assert_true(filter.number == EVTYPER0 + 1 && filter.value == 0xc0000008);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_version_has_its_widths),
		cmocka_unit_test(absence_has_its_reason),
		cmocka_unit_test(the_33rd_counter_starts_overflows_and_stops),
		cmocka_unit_test(a_trapped_instruction_counter_is_named),
		cmocka_unit_test(events_follow_pmceid),
		cmocka_unit_test(a_reset_clears_unknown_state),
		cmocka_unit_test(firmware_keeps_its_counter),
		cmocka_unit_test(a_gate_shuts_by_the_clear_register),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
