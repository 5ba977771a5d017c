/* The decoders of the hypervisor and its plugin. */
#include "tests/unit/unit.h"

#include "lib/random.h"
#include "sim/plugin/microarchitecture.h"
#include "sim/x86/hypervisor/move.h"
#include "sim/x86/plugin/instruction.h"

#define CONDITIONAL (KIND_BRANCH | KIND_CONDITIONAL)
#define FAR (KIND_BRANCH | KIND_FAR)

static void instructions_are_classed(void **state)
{
	static const struct {
		u8 bytes[INSTRUCTION_MAX_SIZE];
		unsigned size, kinds;
	} cases[] = {
		{{0x75, 0xfe}, 2, CONDITIONAL},		/* jne */
		{{0x3e, 0x0f, 0x84}, 7, CONDITIONAL},	/* ds je */
		{{0x67, 0xe3}, 3, CONDITIONAL},		/* jecxz */
		{{0xf3, 0xc3}, 2, KIND_BRANCH},		/* rep ret */
		{{0x41, 0xff, 0xd3}, 3, KIND_BRANCH},	/* call *%r11 */
		{{0xff, 0x20}, 2, KIND_BRANCH},		/* jmp *(%rax) */
		{{0xff, 0x28}, 2, FAR},			/* ljmp *(%rax) */
		{{0xff, 0x30}, 2, 0},			/* push (%rax) */
		{{0x48, 0xcf}, 2, FAR},			/* iretq */
		{{0x48, 0xcb}, 2, FAR},			/* lretq */
		{{0x0f, 0x05}, 2, FAR},			/* syscall */
		{{0xf0, 0xff, 0x00}, 3, KIND_LOCKED},	/* lock incl (%rax) */
		{{0xf3, 0x48, 0xab}, 3, KIND_REPEATED}, /* rep stosq */
		{{0x0f, 0xae, 0x38}, 3, KIND_FLUSH},	/* clflush (%rax) */
		{{0x0f, 0xae, 0xf8}, 3, 0},		/* sfence */
		{{0x90}, 1, 0},				/* nop */
		{{0x66, 0x0f, 0x33}, 3, KIND_TRAPPED},	/* rdpmc */
		{{0x0f, 0x01, 0xd8}, 3, KIND_TRAPPED},	/* vmrun */
		{{0x0f, 0x01, 0xf8}, 3, 0},		/* swapgs */
		{{0xf3, 0x90}, 2, KIND_TRAPPED},	/* pause */
		{{0x0f, 0x44, 0xc3}, 3, 0},		/* cmove */
		{{0x48}, 1, 0},				/* a lone prefix */
		{{0x66, 0x0f}, 2, 0},			/* half an opcode */
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct instruction seen = instruction_decode(cases[i].bytes, cases[i].size, true);

		assert_int_equal(seen.kinds, cases[i].kinds);
	}
	assert_int_equal(instruction_decode((const u8[]){0x48, 0xc3}, 2, false).kinds, 0); /* dec %eax; ret */
}

static void moves_are_decoded(void **state)
{
	static const struct {
		u8 bytes[INSTRUCTION_MAX_SIZE];
		bool in_64_bits;
		struct move move;
	} cases[] = {
		{{0x8b, 0x08}, true, {.size = 2, .general_register = 1}},	      /* (%rax), %ecx */
		{{0x44, 0x8b, 0x48, 0x20}, true, {.size = 4, .general_register = 9}}, /* 32(%rax), %r9d */
		{{0x89, 0x94, 0x08, 0x40, 3},
		 true,
		 {.size = 7, .stores = true, .general_register = 2}}, /* %edx, 832(%rax,%rcx) */
		{{0x8b, 0x04, 0x25}, true, {.size = 7}},	      /* an absolute address */
		{{0x8b, 0x05}, false, {.size = 6}},		      /* likewise */
		{{0x41, 0x8b, 0x04, 0x24}, true, {.size = 4}},	      /* (%r12), %eax */
		{{0x8b, 0x45, 0x00}, true, {.size = 3}},	      /* (%rbp), %eax */
		{{0xa1}, false, {.size = 5}},
		{{0xa3}, true, {.size = 9, .stores = true}},
		{{0xc7, 0x40, 0x10, 1, 2, 3, 4},
		 true,
		 {.size = 7, .stores = true, .from_immediate = true, .immediate = 0x04030201}},
	};
	static const u8 others[][INSTRUCTION_MAX_SIZE] = {
		{0x48, 0x8b, 0x00}, {0x66, 0x8b, 0x00}, {0x8a, 0x00}, {0x09, 0x00}};
	struct move seen;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(move_decode(cases[i].bytes, cases[i].in_64_bits, &seen));
		assert_int_equal(seen.size, cases[i].move.size);
		assert_int_equal(seen.stores, cases[i].move.stores);
		assert_int_equal(seen.from_immediate, cases[i].move.from_immediate);
		assert_int_equal(seen.immediate, cases[i].move.immediate);
		assert_int_equal(seen.general_register, cases[i].move.general_register);
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_false(move_decode(others[i], true, &seen));
}

/* A loop round a branch that picks one of two paths, by a coin or by turns. */
static unsigned mispredicts(bool by_coin)
{
	struct predictor predictor = {0};
	unsigned misses = 0;
	u64 seed = 1;

	for (unsigned i = 0; i < 10000; i++) {
		misses += predictor_misses(&predictor, 0x1000);
		if ((by_coin ? random_next(&seed) : i) & 1)
			misses += predictor_misses(&predictor, 0x1010);
		misses += predictor_misses(&predictor, 0x1020);
	}
	return misses;
}

static void only_chance_defeats_the_predictor(void **state)
{
	(void)state;
	assert_in_range(mispredicts(false), 1, 20);
	assert_in_range(mispredicts(true), 4000, 6000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_are_classed),
		cmocka_unit_test(moves_are_decoded),
		cmocka_unit_test(only_chance_defeats_the_predictor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
