/* What no guest of the suite shows of PEBS and the LBRs: what they cost while off, and a debug store that is amiss. */
#include "sim/x86/machine.h"
#include "tests/unit/models/guest.h"

#define STORE 0x1000
#define INDEX 5

static u64 memory[256];

static u64 *word_at(const struct sim_guest *guest, u64 address)
{
	(void)guest;
	return address - STORE < sizeof(memory) ? &memory[(address - STORE) / 8] : NULL;
}

/* Overflows counter 0, and runs the one instruction more that makes its record. */
static void make_record(void)
{
	wrmsr(0x4c1, minus(10, 48));
	wrmsr(0x3f1, 1);
	wrmsr(0x186, ALL_RINGS_ON | 0xc0);
	run(sim_budget(cpu));
	assert_false(sim_record_due(cpu, 0x4000));
	assert_int_equal(sim_budget(cpu), 1);
	run(1);
	assert_true(sim_record_due(cpu, 0x4003));
	sim_record(cpu, &(struct sim_guest){.word = word_at});
	assert_false(sim_record_due(cpu, 0x4003));
	wrmsr(0x186, 0);
}

static void facilities_that_are_off_need_nothing_and_add_no_layer(void **state)
{
	static const struct {
		const char *line;
		u32 msr;
		unsigned needs;
		u64 on;
	} cases[] = {
		{"model=intel", 0x3f1, SIM_NEED_RECORDS, 1},
		{"model=intel", 0x14ce, SIM_NEED_BRANCHES, 0x7f0007},
		{"model=intel", 0x14ce, SIM_NEED_BRANCHES | SIM_NEED_RINGS, 0x7f0005},
		{"model=intel lbr=1", 0x1d9, SIM_NEED_BRANCHES, 1},
		{"model=amd", 0xc000010f, SIM_NEED_BRANCHES, 0x40},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		boot(cases[i].line);
		wrmsr(cases[i].msr, cases[i].on);
		assert_int_equal(sim_needs(cpu), cases[i].needs);
		wrmsr(cases[i].msr, 0);
		assert_int_equal(sim_needs(cpu), 0);
		assert_null(cpu->layers[1]);
	}
}

static void a_record_has_the_address_of_the_event_after_the_overflow(void **state)
{
	(void)state;
	boot("model=intel");
	wrmsr(0x600, STORE);
	memory[INDEX] = STORE + 8 * 100;
	memory[INDEX + 1] = memory[INDEX + 2] = STORE + 8 * 104;
	make_record();
	assert_int_equal(memory[100], 32ULL << 48);
	assert_int_equal(memory[101], 0x4000);
	assert_int_equal(memory[INDEX], STORE + 8 * 104);
	assert_int_equal(rdmsr(0x38e), BIT(62));
}

static void a_store_or_buffer_that_is_not_mapped_takes_no_write(void **state)
{
	(void)state;
	boot("model=intel");
	make_record();
	wrmsr(0x600, STORE);
	memory[INDEX] = STORE + sizeof(memory) - 8;
	memory[INDEX + 1] = ~0ULL;
	make_record();
	assert_int_equal(memory[INDEX], STORE + sizeof(memory) + 24);
}

static void a_model_refuses_a_facility_that_it_cannot_have(void **state)
{
	(void)state;
	assert_string_equal(refusal("model=intel version=4 lbr=2"), "lbr=2: sim:intel version 4 takes 0 to 1");
	assert_string_equal(refusal("model=amd pebs=4"), "pebs=4: sim:amd version 3 takes only 0");
	assert_string_equal(refusal("model=intel vmx=1 pebs=4"), "pebs=4: sim:intel version 5 takes only 0 with vmx=1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(facilities_that_are_off_need_nothing_and_add_no_layer),
		cmocka_unit_test(a_record_has_the_address_of_the_event_after_the_overflow),
		cmocka_unit_test(a_store_or_buffer_that_is_not_mapped_takes_no_write),
		cmocka_unit_test(a_model_refuses_a_facility_that_it_cannot_have),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
