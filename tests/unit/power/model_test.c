/* The numbers here are Linux's masks, written out, so that they check the model's IBM bit numbers. */
#include "sim/power/model.h"

#include <string.h>

#include "lib/random.h"
#include "tests/unit/unit.h"

enum {
	DEC = 22,
	CTRL = 152,
	TB = 268,
	MMCR2 = 785,
	MMCRA = 786,
	PMC1 = 787,
	PMC2,
	PMC4 = 790,
	PMC5,
	PMC6,
	PMC8 = 794,
	MMCR0,
	MMCR1 = 798,
};

#define FC 0x80000000U
#define PMAE_PMC1CE 0x04008000U
#define PMAE_PMCJCE 0x04004000U
#define FCECE 0x02000000U
#define PMAO 0x80U
#define NEGATIVE 0x80000000U
#define CYCLES_AND_INSTRUCTIONS 0x1e020000U

static struct power_model model;
static char why[200];

static bool accepts(const char *line)
{
	struct sim_settings settings = {0};

	assert_true(sim_settings_parse_line(&settings, line, "", why, sizeof(why)));
	return power_model_start(&model, &settings, why, sizeof(why));
}

static void put(unsigned spr, u64 value)
{
	assert_int_equal(power_write(&model, spr, value), POWER_ALLOWED);
}

static u64 get(unsigned spr)
{
	u64 value = 0xabad;

	assert_int_equal(power_read(&model, spr, &value), POWER_ALLOWED);
	return value;
}

static void start(const char *line)
{
	assert_true(accepts(line));
	put(CTRL, 1);
	put(PMC5, 0);
	put(PMC6, 0);
	put(MMCR1, CYCLES_AND_INSTRUCTIONS);
}

/* The write that stops the counters is counted too. */
static u64 gain(unsigned counter, u64 mmcr0, u64 state)
{
	u64 before = get(counter);

	put(MMCR0, mmcr0);
	power_set_state(&model, state);
	power_run(&model, NULL, 999, false);
	power_set_state(&model, 0);
	put(MMCR0, mmcr0 | FC);
	return (u32)(get(counter) - before);
}

static void counts_wraps_and_charges(void **state)
{
	(void)state;
	start("model=power9 wrmsr=1 rdmsr=113 rdpmc=37");
	assert_int_equal(gain(PMC1, 0, 0), 1000 * POWER_CYCLES_PER_TICK);
	put(PMC2, 0x1ffffff00);
	assert_int_equal(gain(PMC2, 0, 0), 1000);
	assert_int_equal(get(PMC2), 1000 - 0x100);
	u64 before = get(TB);

	get(PMC1);
	get(PMC1 - 16);
	assert_int_equal(get(TB) - before, 1 + 113 + 37);
}

static void each_freeze_holds(void **state)
{
	(void)state;
	start("model=power9");
	assert_int_equal(gain(PMC2, 0x40000000, 0), 0);
	assert_int_equal(gain(PMC2, 0x40000000, MSR_PR), 999);
	assert_int_equal(gain(PMC2, 0x20000000, MSR_PR), 1);
	assert_int_equal(gain(PMC2, 0x10000000, MSR_PMM), 1);
	assert_int_equal(gain(PMC2, 0x08000000, 0), 0);
	assert_int_equal(gain(PMC2, 0x2000, 0), 0);
	assert_int_equal(gain(PMC2, 0x20, 0), 0);
	assert_int_equal(gain(PMC5, 0x10, 0), 0);
	put(MMCR2, BIT(54));
	assert_int_equal(gain(PMC2, 0, 0), 0);
	assert_int_equal(gain(PMC5, 0, 0), 1000);
	put(CTRL, 0);
	assert_int_equal(gain(PMC5, 0, 0), 0);
	assert_int_equal(gain(PMC5, 0x100, 0), 1000);
}

static void power4_has_its_own_selects(void **state)
{
	(void)state;
	start("model=power4 wrmsr=1");
	assert_int_equal(gain(PMC1, 0x090e, 0), 1000);
	assert_int_equal(gain(PMC2, 0x090e, 0), 1000 * POWER_CYCLES_PER_TICK);
	put(MMCR1, 9 << 2);
	assert_int_equal(gain(PMC8, 0, 0), 0);
	put(MMCRA, BIT(17));
	assert_int_equal(gain(PMC8, 0, 0), 1000);
	assert_int_equal(get(MMCR2), 0xabad);
}

static void alerts_at_bit_31_and_interrupts_after_the_skid(void **state)
{
	(void)state;
	start("model=power10 skid=9");
	power_set_state(&model, MSR_EE);
	put(PMC2, NEGATIVE - 100);
	put(MMCR0, PMAE_PMCJCE | FCECE);
	assert_int_equal(power_quiet_instructions(&model), 100);
	power_run(&model, NULL, 108, false);
	assert_int_equal(power_interrupt(&model), 0);
	power_run(&model, NULL, 1, false);
	assert_int_equal(power_interrupt(&model), 0xf00);
	power_set_state(&model, 0);
	assert_int_equal(power_interrupt(&model), 0);
	assert_int_equal(get(PMC2), NEGATIVE);
	assert_int_equal(get(MMCR0), FC | FCECE | 0x4000 | PMAO);
	put(MMCR0, FC);
	power_set_state(&model, MSR_EE);
	assert_int_equal(power_interrupt(&model), 0);
}

static u64 ticks_to_alert(const char *line, u64 select)
{
	u64 from = 0;

	start(line);
	put(MMCR0, 0x04400000 | select << 23);
	for (unsigned rise = 0; rise < 2; rise++) {
		model.mmcr0 = (model.mmcr0 & ~PMAO) | 0x04000000;
		from = model.time_base;
		while (!(model.mmcr0 & PMAO))
			power_run(&model, NULL, 1, false);
	}
	return model.time_base - from;
}

static void isa_3_reverses_the_time_base_selector(void **state)
{
	(void)state;
	assert_int_equal(ticks_to_alert("model=power8e", 1), 512);
	assert_int_equal(ticks_to_alert("model=power9", 1), 8192);
	assert_int_equal(ticks_to_alert("model=power9", 2), 512);
}

static void rest_lasts_until_the_decrementer(void **state)
{
	(void)state;
	start("model=power9");
	put(MMCR0, 0);
	put(DEC, 5000);
	assert_int_equal(power_rest(&model), POWER_ALLOWED);
	assert_int_equal(power_interrupt(&model), 0x900);
	assert_int_equal(get(DEC), 0xffffffff);
	assert_in_range(get(PMC2), 1, 3);
}

static void power6_cannot_control_pmc5(void **state)
{
	(void)state;
	start("model=power6");
	assert_true(get(PMC5) & NEGATIVE);
	assert_true(gain(PMC5, FC | 0x10, 0) > 1000);
	put(MMCR0, PMAE_PMCJCE);
	power_run(&model, NULL, 1000, false);
	assert_int_equal(get(MMCR0), PMAE_PMCJCE);
}

static unsigned falls_in(const char *line, u64 mmcr1)
{
	unsigned falls = 0;

	start(line);
	put(MMCR1, mmcr1);
	put(MMCR0, 0);
	for (u64 read = 0, last = 0, now; read < 5000; read++, last = now) {
		now = get(PMC2);
		falls += now < last;
		assert_true(now + 256 >= last);
	}
	return falls;
}

static void only_power7_takes_back_and_only_speculation(void **state)
{
	(void)state;
	assert_in_range(falls_in("model=power7", 0xf20000), 100, 1000);
	assert_int_equal(falls_in("model=power7", 0x020000), 0);
	assert_int_equal(falls_in("model=power9", 0xf20000), 0);
}

static void power7_alerts_just_short(void **state)
{
	unsigned early = 0;

	(void)state;
	start("model=power7");
	put(MMCR1, 0xf20000);
	for (unsigned shot = 0; shot < 100; shot++) {
		put(PMC2, NEGATIVE - 1000);
		put(MMCR0, PMAE_PMCJCE | FCECE);
		power_run(&model, NULL, 2000, false);
		assert_true(get(MMCR0) & PMAO);
		assert_in_range(get(PMC2), NEGATIVE - 256, NEGATIVE);
		early += get(PMC2) < NEGATIVE;
	}
	assert_in_range(early, 5, 50);
}

static void problem_state_is_held_to_pmcc(void **state)
{
	u64 value = 0;

	(void)state;
	start("model=power9");
	power_set_state(&model, MSR_PR);
	assert_int_equal(power_read(&model, PMC1, &value), POWER_PRIVILEGED);
	assert_int_equal(power_read(&model, PMC1 - 16, &value), POWER_ALLOWED);
	assert_int_equal(power_write(&model, PMC1 - 16, 0), POWER_ILLEGAL);
	model.mmcr0 |= 0xc0000;
	assert_int_equal(power_write(&model, PMC4 - 16, 0), POWER_ALLOWED);
	assert_int_equal(power_read(&model, PMC5 - 16, &value), POWER_UNAVAILABLE);
}

static void an_edge_detector_waits_for_the_wrap(void **state)
{
	(void)state;
	start("model=power9 fault=power8-edge-overflow");
	put(PMC1, 0xfff00000);
	put(MMCR0, PMAE_PMC1CE);
	assert_false(get(MMCR0) & PMAO);
	power_run(&model, NULL, 0x100000 / POWER_CYCLES_PER_TICK, false);
	assert_true(get(MMCR0) & PMAO);
}

static void names_what_it_refuses(void **state)
{
	(void)state;
	assert_false(accepts("model=power5"));
	assert_non_null(strstr(why, "'power5'"));
	assert_false(accepts("model=power9 width=48"));
	assert_non_null(strstr(why, "'width'"));
	assert_false(accepts("model=power4 fault=power8-edge-overflow"));
	assert_non_null(strstr(why, "'power8-edge-overflow'"));
}

static u32 fetch(u64 address)
{
	static const u32 code[] = {
		0x7c0802a6, /* mflr r0 */
		0x40820008, /* bne +8 */
		0x48000011, /* bl +16 */
		0x7c0803a6, /* mtlr r0 */
		0x4200fff0, /* bdnz -16 */
		0x4e800020, /* blr */
		0x7ca418ae, /* lbzx r5, r4, r3 */
		0x4e800020, /* blr */
	};

	return code[address / 4];
}

static void a_walk_follows_calls_and_counted_loops(void **state)
{
	const u64 passes = 1000000000000; /* far too many to follow one by one */
	struct walk walk = {.fetch = fetch, .lr = 0x1234, .ctr = passes};
	struct walk_tally tally = walk_on(&walk, 7 * passes + 1);

	(void)state;
	assert_int_equal(walk.address, 0x1234);
	assert_int_equal(tally.branches, 4 * passes + 1);
	assert_int_equal(tally.undecided, passes);
	assert_int_equal(tally.indexed_loads, passes);
}

static u32 program[12];

static u32 fetch_program(u64 address)
{
	return program[address / 4 % ARRAY_SIZE(program)];
}

/* One instruction at a time, a walk has no laps to skip. */
static void skipping_laps_changes_no_walk(void **state)
{
	/* bdnz, bdz, bne, bl; then blr, bctr, mflr r0, mtlr r0, mtctr r1, lbzx, ld, nop. */
	static const u32 words[] = {0x42000000, 0x42400000, 0x40820000, 0x42800001, 0x4e800020, 0x4e800420,
				    0x7c0802a6, 0x7c0803a6, 0x7c2903a6, 0x7ca418ae, 0xe8830000, 0x60000000};
	u64 random = 1;

	(void)state;
	for (unsigned round = 0; round < 2000; round++) {
		struct walk whole = {.fetch = fetch_program, .address = 0x1000, .ctr = round % 50, .gpr[1] = round % 7};
		struct walk single = whole;
		u64 branches = 0, loads = 0;

		for (unsigned i = 0; i < ARRAY_SIZE(program); i++) {
			u64 kind = random_next(&random) % ARRAY_SIZE(words);

			program[i] = words[kind] | (kind < 4 ? (u16)(4 * random_between(&random, 0, 10) - 28) : 0);
		}
		struct walk_tally tally = walk_on(&whole, 300);

		for (unsigned i = 0; i < 300; i++) {
			struct walk_tally one = walk_on(&single, 1);

			branches += one.branches + (one.undecided << 32);
			loads += one.loads + (one.indexed_loads << 32);
		}
		assert_int_equal(tally.branches + (tally.undecided << 32), branches);
		assert_int_equal(tally.loads + (tally.indexed_loads << 32), loads);
		assert_int_equal(whole.address, single.address);
		assert_int_equal(whole.ctr, single.ctr);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_wraps_and_charges),
		cmocka_unit_test(each_freeze_holds),
		cmocka_unit_test(power4_has_its_own_selects),
		cmocka_unit_test(alerts_at_bit_31_and_interrupts_after_the_skid),
		cmocka_unit_test(isa_3_reverses_the_time_base_selector),
		cmocka_unit_test(rest_lasts_until_the_decrementer),
		cmocka_unit_test(power6_cannot_control_pmc5),
		cmocka_unit_test(only_power7_takes_back_and_only_speculation),
		cmocka_unit_test(power7_alerts_just_short),
		cmocka_unit_test(problem_state_is_held_to_pmcc),
		cmocka_unit_test(an_edge_detector_waits_for_the_wrap),
		cmocka_unit_test(names_what_it_refuses),
		cmocka_unit_test(a_walk_follows_calls_and_counted_loops),
		cmocka_unit_test(skipping_laps_changes_no_walk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
