/* The Arm model, driven as the shim drives it, and the plugin's view of instructions. */
#include "sim/arm64/model.h"
#include "sim/arm64/plugin/instruction.h"
#include "tests/unit/unit.h"

#define PMCR ARM_REGISTER(3, 3, 9, 12, 0)
#define PMCNTENSET ARM_REGISTER(3, 3, 9, 12, 1)
#define PMCNTENCLR ARM_REGISTER(3, 3, 9, 12, 2)
#define PMOVSCLR ARM_REGISTER(3, 3, 9, 12, 3)
#define PMSWINC ARM_REGISTER(3, 3, 9, 12, 4)
#define PMSELR ARM_REGISTER(3, 3, 9, 12, 5)
#define PMCCNTR ARM_REGISTER(3, 3, 9, 13, 0)
#define PMXEVTYPER ARM_REGISTER(3, 3, 9, 13, 1)
#define PMXEVCNTR ARM_REGISTER(3, 3, 9, 13, 2)
#define PMUSERENR ARM_REGISTER(3, 3, 9, 14, 0)
#define PMOVSSET ARM_REGISTER(3, 3, 9, 14, 3)
#define PMINTENSET ARM_REGISTER(3, 0, 9, 14, 1)
#define PMCCFILTR ARM_REGISTER(3, 3, 14, 15, 7)
#define PMEVCNTR(n) ARM_REGISTER(3, 3, 14, 8, (n))
#define PMEVTYPER(n) ARM_REGISTER(3, 3, 14, 12, (n))

#define E 0x01
#define D 0x08
#define LC 0x40
#define LP 0x80
#define CYCLES BIT(31)

static struct arm_machine machine;
static struct arm_pmu pmu;
static char why[200];

static bool try_booting(const char *line)
{
	struct sim_settings settings = {.model = "arm64"};

	assert_true(sim_settings_parse_line(&settings, line, "", why, sizeof(why)));
	if (!arm_machine_create(&machine, &settings, why, sizeof(why)))
		return false;
	arm_reset(&pmu, &machine, 0);
	return true;
}

static void boot(const char *line)
{
	assert_true(try_booting(line));
}

static void put(u32 number, u64 value)
{
	assert_int_equal(arm_write(&pmu, number, value), ARM_DONE);
}

static u64 get(u32 number)
{
	u64 value = 0;

	assert_int_equal(arm_read(&pmu, number, &value), ARM_DONE);
	return value;
}

static void run(u64 instructions)
{
	arm_run(&pmu, &(struct arm_work){.instructions = instructions});
}

/* Runs a loop whose every second instruction is a branch. Returns the instructions up to the interrupt. */
static u64 loop_until_interrupt(void)
{
	u64 done = 0;

	while (!arm_interrupts(&pmu)) {
		u64 budget = arm_budget(&pmu);

		assert_in_range(budget, 1, 1000000);
		arm_run(&pmu, &(struct arm_work){budget, .immediate_branches = (done + budget) / 2 - done / 2});
		done += budget;
	}
	return done;
}

static void an_access_takes_its_cost_and_one_instruction(void **state)
{
	(void)state;
	boot("rdpmc=37 rdmsr=53 wrmsr=71");
	put(PMEVTYPER(0), 8);
	put(PMCR, E);
	put(PMCNTENSET, CYCLES | 1);
	assert_int_equal(get(PMCCNTR), 71);
	assert_int_equal(get(PMXEVCNTR), 2);
	put(PMCNTENCLR, ~0ULL);
	assert_int_equal(machine.clock, 4 * 71 + 37 + 53);
	assert_int_equal(get(PMCCNTR), 71 + 37 + 53);
	assert_int_equal(get(PMEVCNTR(0)), 3);
}

static void the_budget_finds_each_overflow_and_its_skid(void **state)
{
	static const struct {
		u64 event, instructions;
	} cases[] = {{0x08, 999}, {0x21, 2000}, {0x11, 990}};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		boot("skid=9 wrmsr=10");
		put(PMEVTYPER(3), cases[i].event);
		put(PMEVCNTR(3), BIT(32) - 1000);
		put(PMINTENSET, 8);
		put(PMCNTENSET, 8);
		put(PMCR, E);
		assert_int_equal(loop_until_interrupt(), cases[i].instructions + 9);
	}
}

static void d_divides_cycles_unless_lc_is_set(void **state)
{
	(void)state;
	boot("wrmsr=1");
	put(PMCCNTR, BIT(32) - 10);
	put(PMINTENSET, CYCLES);
	put(PMCNTENSET, CYCLES);
	put(PMCR, E | D);
	assert_int_equal(loop_until_interrupt(), 639);
	put(PMCR, E | D | LC);
	run(99);
	assert_int_equal(get(PMCCNTR), BIT(32) + 100);
}

static void the_interrupt_is_a_level(void **state)
{
	(void)state;
	for (u64 bits = 0; bits < 16; bits++) {
		boot("skid=9");
		put(PMCNTENSET, bits >> 3);
		put(PMINTENSET, bits >> 2 & 1);
		put(PMOVSSET, bits >> 1 & 1);
		put(PMCR, bits & 1);
		assert_int_equal(arm_interrupts(&pmu), (bits & 7) == 7);
		put(PMOVSCLR, 1);
		assert_false(arm_interrupts(&pmu));
	}
}

static void the_version_and_lp_choose_the_width_and_the_chain(void **state)
{
	static const struct {
		const char *line;
		u64 control, low, high, flags;
	} cases[] = {{"version=1", E | LP, 1, 1, 1}, {"", E, BIT(32) + 1, 1, 1}, {"", E | LP, BIT(32) + 1, 0, 0}};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		boot(cases[i].line);
		put(PMEVTYPER(1), 0x1e);
		put(PMEVCNTR(0), BIT(32) - 1);
		put(PMCNTENSET, 3);
		put(PMCR, cases[i].control);
		put(PMSWINC, 3);
		put(PMSWINC, 3);
		assert_int_equal(get(PMEVCNTR(0)), cases[i].low);
		assert_int_equal(get(PMEVCNTR(1)), cases[i].high);
		assert_int_equal(get(PMOVSSET), cases[i].flags);
	}
}

static void a_level_counts_if_its_two_filter_bits_agree(void **state)
{
	(void)state;
	for (u64 bits = 0; bits < 16; bits++) {
		bool el1 = bits >> 3 == (bits >> 1 & 1), el0 = (bits >> 2 & 1) == (bits & 1);

		boot("");
		put(PMEVTYPER(0), bits << 28 | 0x21);
		put(PMCNTENSET, 1);
		put(PMCR, E);
		assert_int_equal(pmu.needs_levels, el0 != el1);
		for (pmu.level = 0; pmu.level < 2; pmu.level++)
			arm_run(&pmu, &(struct arm_work){100, .indirect_branches = pmu.level ? 10 : 1});
		pmu.level = 1;
		assert_int_equal(get(PMEVCNTR(0)), 10 * el1 + el0);
	}
}

static void el0_may_do_what_pmuserenr_allows(void **state)
{
	static const struct {
		u32 number;
		bool writes;
		u64 enough;
	} cases[] = {{PMCCNTR, false, 5}, {PMCCNTR, true, 1}, {PMEVCNTR(2), false, 9}, {PMXEVCNTR, false, 9},
		     {PMSELR, true, 9},	  {PMSWINC, true, 3}, {PMXEVTYPER, false, 1},  {PMCR, false, 1}};
	u64 value;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (u64 enables = 0; enables < 16; enables++) {
			boot("");
			put(PMUSERENR, enables);
			pmu.level = 0;
			assert_int_equal(cases[i].writes ? arm_write(&pmu, cases[i].number, 0)
							 : arm_read(&pmu, cases[i].number, &value),
					 enables & cases[i].enough ? ARM_DONE : ARM_DENIED);
			assert_int_equal(get(PMUSERENR), enables);
			assert_int_equal(arm_read(&pmu, PMINTENSET, &value), ARM_UNDEFINED);
		}
	}
}

static void counters_past_n_are_absent(void **state)
{
	u64 value;

	(void)state;
	boot("counters=2");
	assert_int_equal(get(PMCR), 2 << 11);
	assert_int_equal(arm_read(&pmu, PMEVCNTR(2), &value), ARM_UNDEFINED);
	put(PMCNTENSET, ~0ULL);
	assert_int_equal(get(PMCNTENCLR), CYCLES | 3);
	put(PMSELR, 31);
	put(PMXEVTYPER, ~0ULL);
	put(PMXEVCNTR, 5);
	assert_int_equal(get(PMCCFILTR), 0xfc000000);
	assert_int_equal(get(PMCCNTR), 0);
}

static void noise_keeps_the_median_cost(void **state)
{
	unsigned below = 0, above = 0;

	(void)state;
	boot("noise=7 rdpmc=1000");
	for (unsigned i = 0; i < 2000; i++) {
		u64 before = machine.clock;

		get(PMCCNTR);
		below += machine.clock - before < 1000;
		above += machine.clock - before > 1000;
	}
	assert_in_range(below, 900, 1100);
	assert_in_range(above, 900, 1100);
}

static void what_it_cannot_be_is_refused(void **state)
{
	(void)state;
	assert_false(try_booting("version=2"));
	assert_false(try_booting("counters=7"));
	assert_false(try_booting("fault=dead-counter"));
	assert_false(try_booting("apic=5"));
	assert_string_equal(
		why, "there is no key 'apic', only version, counters, rdpmc, rdmsr, wrmsr, pmi, skid, noise, guard");
}

static void the_plugin_knows_each_kind_of_branch(void **state)
{
	/* b, bl, b.ne, cbz, tbnz; br, blr, ret; then svc, hvc, nop, dsb, adr and add. */
	static const u32 immediate[] = {0x17ffffff, 0x94000002, 0x54ffffe1, 0xb4000040, 0x37080040};
	static const u32 indirect[] = {0xd61f0020, 0xd63f0020, 0xd65f03c0};
	static const u32 others[] = {0xd4000001, 0xd4000002, 0xd503201f, 0xd5033f9f, 0x10000000, 0x91000400};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(immediate); i++)
		assert_int_equal(instruction_tally(immediate[i]), TALLY_IMMEDIATE_BRANCHES);
	for (size_t i = 0; i < ARRAY_SIZE(indirect); i++)
		assert_int_equal(instruction_tally(indirect[i]), TALLY_INDIRECT_BRANCHES);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_int_equal(instruction_tally(others[i]), TALLIES);
	assert_int_equal(instruction_tally(0xd69f03e0), TALLY_EXCEPTION_RETURNS);
	assert_int_equal(instruction_tally(0xd5033fdf), TALLY_BARRIERS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_access_takes_its_cost_and_one_instruction),
		cmocka_unit_test(the_budget_finds_each_overflow_and_its_skid),
		cmocka_unit_test(d_divides_cycles_unless_lc_is_set),
		cmocka_unit_test(the_interrupt_is_a_level),
		cmocka_unit_test(the_version_and_lp_choose_the_width_and_the_chain),
		cmocka_unit_test(a_level_counts_if_its_two_filter_bits_agree),
		cmocka_unit_test(el0_may_do_what_pmuserenr_allows),
		cmocka_unit_test(counters_past_n_are_absent),
		cmocka_unit_test(noise_keeps_the_median_cost),
		cmocka_unit_test(what_it_cannot_be_is_refused),
		cmocka_unit_test(the_plugin_knows_each_kind_of_branch),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
