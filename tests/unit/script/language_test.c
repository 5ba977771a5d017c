/* What scripts mean. */
#include <stdio.h>
#include <string.h>

#include "lib/format.h"
#include "lib/random.h"
#include "tests/unit/script/bench.h"
#include "tests/unit/unit.h"

static void assert_value(const char *expression, s64 value)
{
	char expected[64];

	snprintf(expected, sizeof(expected), "v in u: %lld\n", value);
	assert_string_equal(run_lines("record \"v\", %s, \"u\"", expression), expected);
}

static void expressions(void **state)
{
	static const struct {
		const char *expression;
		s64 value;
	} cases[] = {
		{"1 + 2 * 3", 7},
		{"(1 + 2) * 3", 9},
		{"10 - 3 - 2", 5},
		{"-7 / 2", -3},
		{"-7 % 2", -1},
		{"7 % -2", 1},
		{"0x8000000000000000 / -1", INT64_MIN},
		{"0xFFFFFFFFFFFFFFFF", -1},
		{"0X1234_5678_9abc_DEF0", 0x123456789abcdef0},
		{"1_000_000", 1000000},
		{"1 << 2 + 1", 8},
		{"1 << 64", 0},
		{"-1 >> 60", 15},
		{"-1 >> -1", 0},
		{"6 & 3 == 2", 1},
		{"1 | 2 ^ 3 & 4", 3},
		{"-1 < 0", 1},
		{"~0 + !5 + !0", 0},
		{"2 && 3", 1},
		{"0 || 7", 1},
		{"0 && 1 / 0", 0},
		{"1 || 1 / 0", 1},
		{"1 || 0 && 0", 1},
		{"bits(0xabcd, 11, 4)", 0xbc},
		{"abs(3 - 10)", 7},
		{"cpuid(7).eax", 700},
		{"cpuid(7, 1).edx", 713},
		{"version * counters + width", 64},
		{"pmu == \"intel-arch\" && \"amd\" != vendor", 1},
		{"5 + faults(1 + rdmsr(0x1000)) + faults(wrmsr(1, 2))", 6},
		{"faults(faults(rdmsr(0x1000)))", 0},
		{"time(far_call(12)) + time(far_call_loop(1))", 13},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_value(cases[i].expression, cases[i].value);
}

static void arithmetic_agrees_with_c(void **state)
{
	u64 seed = 6;
	char text[200];

	(void)state;
	for (unsigned i = 0; i < 500; i++) {
		u64 a = random_next(&seed) >> random_between(&seed, 0, 63), b = random_next(&seed) >> (i % 64) | 2;

		snprintf(text, sizeof(text), "%llu * %#llx + %llu / %llu - %llu %% %llu", a, b, a, b, a, b);
		assert_value(text, (s64)(a * b + (u64)((s64)a / (s64)b) - (u64)((s64)a % (s64)b)));
	}
}

static void statements(void **state)
{
	static const char *const cases[][2] = {
		{"let a = 1\nrepeat 3\nlet a = a * 2\nrecord \"a\", a, \"ticks\"\nend", "a in ticks: 2 4 8\n"},
		{"for i in -1 to 1\nrecord \"a\", i\nrecord \"b\", 9 * i\nend",
		 "a in count: -1 0 1\nb in count: -9 0 9\n"},
		{"for i in 1 to 0\nrecord \"a\", i\nend\nrepeat 0\nrecord \"a\", 1\nend", ""},
		{"for i in 1 to 2\nfor j in 10, 20\nrecord \"a\", i + j\nlet i = i\nend\nend",
		 "a in count: 11 12 21 22\n"},
		{"for i in 1 to 2\nrecord \"a\", i\nlet i = 50\nend", "a in count: 1 2\n"},
		{"for i in 1 to 4\nif i == 1\nlet a = 5\nelse if i == 2\nlet a = 6\nelse if i == 3\nlet a = 7\nelse\n"
		 "let a = 8\nend\nrecord \"a\", a\nend",
		 "a in count: 5 6 7 8\n"},
		{"if 0\nlet a = 5\nend\nrecord \"a\", a", "a in count: 0\n"},
		{"for e in \"cycles\", \"r1\"\nfor w in loop(1), loop(2)\nrecord e, count(e, w)\nend\nend",
		 "cycles in count: 1 2\nr1 in count: 1 2\n"},
		{"expect 1 + 1 == 3, \"sums\"", "line-2 fail [1 + 1 == 3] [2 == 3]sums\n"},
		{"let t = 100\nexpect t >= 99 && t <= 101  # note",
		 "line-3 pass [t >= 99 && t <= 101] [100 >= 99, 100 <= 101]\n"},
		{"for n in 1, 5, 6\nexpect n < 5\nend",
		 "line-3 fail [n < 5] [5 < 5 with n = 5 (2 of 3 cases failed)]\n"},
		{"repeat 2\nexpect 7\nend", "line-3 pass [7] [7 (2 cases)]\n"},
		{"wrmsr(0x10, 1 << 40)\nlet a = rdmsr(0x10)\nexpect a < 9\nexpect a & 255 == 16\nwrmsr(0x10, "
		 "12)\nexpect rdmsr(0x10) < 20",
		 "line-4 fail [a < 9] [0x10000000000 < 0x9]\nline-5 fail [a & 255 == 16] [0x0 == 0x10]\nline-7 pass "
		 "[rdmsr(0x10) < 20] [12 < 20]\n"},
		{"expect rdmsr(0x10) + 20 == 20\nexpect rdmsr(0x10) == 0xff",
		 "line-2 pass [rdmsr(0x10) + 20 == 20] [20 == 20]\nline-3 fail [rdmsr(0x10) == 0xff] [0x0 == 0xff]\n"},
		{"require pmu == \"amd\"\nexpect 0",
		 "skip at 2: requires pmu == \"amd\"; here that is intel-arch == amd\n"},
		{"require 0, \"no \\\"luck\\\"\"\nexpect 0", "skip at 2: no \"luck\"\n"},
		{"expect faults(mfspr(1))", "skip at 2: no SPRs\n"},
		{"require arch == \"ppc64\"\nexpect time(system_call(5))",
		 "skip at 2: requires arch == \"ppc64\"; here that is x86_64 == ppc64\n"},
		{"wrmsr(0xfff, 1)\non pmi\nlet sum = 0\nfor i in 1, pmis()\nlet sum = sum + i\nend\nend\nwrmsr(0xfff, "
		 "2)\n"
		 "record \"a\", pmis() * 10 + sum",
		 "watching\na in count: 34\n"},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(run_lines("%s", cases[i][0]), cases[i][1]);
}

static void an_abort_costs_only_its_own_experiment(void **state)
{
	static const char *const cases[][2] = {
		{"let a = 1 / 0", "error at 3: division by zero"},
		{"let a = faults(1 % 0)", "error at 3: division by zero"},
		{"rdmsr(0x1000)", "fault at 3: #GP"},
		{"repeat 10000000\nend", "error at 3: this loop would pass the limit of 1000 steps"},
		{"for i in 1 << 63 to ~(1 << 63)\nend", "error at 3: this loop would pass the limit of 1000 steps"},
		{"repeat -1\nend", "error at 3: cannot repeat -1 times: the limit is from 0 to 1000 steps"},
		{"repeat 900\nrdmsr(0)\nend", "error at 4: stopped at the limit of 1000 steps"},
		{"bits(1, 3, 4)", "error at 3: bits 3 to 4: they must run downwards, within 63 to 0"},
		{"run(loop(-1))", "error at 3: a workload's size, here -1, must be from 0 to the limit of 2^32 - 1"},
		{"sample(\"cycles\", 0, loop(1))", "error at 3: the period, 0, must be above 0"},
		{"on pmi\nrdmsr(0x1000)\nend\nwrmsr(0xfff, 1)\nexpect 0", "fault at 4: in the handler: #GP"},
	};
	char expected[300];

	(void)state;
	bench.step_limit = 1000;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(expected, sizeof(expected), "%sline-2 pass [1] [1]\n%s\na in count: 1\n",
			 strstr(cases[i][0], "pmi") ? "watching\n" : "", cases[i][1]);
		assert_string_equal(run_lines("expect 1\n%s\nexperiment f\nrecord \"a\", 1", cases[i][0]), expected);
	}
	bench.step_limit = SCRIPT_MAX_STEPS;
}

static void the_preamble_runs_before_each_experiment(void **state)
{
	(void)state;
	assert_string_equal(run_text("let base = 5\nexperiment a\nlet base = base + 1\nlet x = 1\nrecord \"a\", base\n"
				     "experiment b.2\nlet y = base\nrecord \"b\", y"),
			    "a in count: 6\nb in count: 5\n");
	assert_string_equal(bench.program.experiments[1].name, "script.b.2");
}

static void many_names_and_texts_stay_apart(void **state)
{
	char text[20000] = "let base = 7\n";

	(void)state;
	for (unsigned experiment = 0; experiment < 2; experiment++) {
		format_append(text, sizeof(text), "experiment e%u\nlet v0 = base\n", experiment);
		for (unsigned i = 1; i < 250; i++)
			format_append(text, sizeof(text), "let v%u = v%u + 1\n", i, i - 1);
		format_append(text, sizeof(text), "print v249, v100, base\n");
	}
	assert_string_equal(run_text(text), "1> 256 107 7\n1> 256 107 7\n");
	format_append(text, sizeof(text), "experiment last\nprint v100");
	assert_non_null(strstr(run_text(text), "unknown name 'v100'"));
	/* Texts that were kept twice would pass the limit. */
	assert_string_equal(
		run_lines("repeat 3\nfor i in 1 to 9999\nlet j = i + 1\nexpect \"{i}\" != \"{j}\"\nend\nend"),
		"line-5 pass [\"{i}\" != \"{j}\"] [1 != 2 with i = 1 (29997 cases)]\n");
}

static void records_have_limits(void **state)
{
	(void)state;
	assert_string_equal(run_lines("repeat 100001\nrecord \"a\", 1\nend"),
			    "a in count: 1 1 1 1 1 1 1 1 1 1\n"
			    "error at 3: recorded more than the limit of 100000 values or of 64 names\n");
	assert_string_equal(run_lines("record \"a\", 1\nrecord \"a\", 2, \"ticks\""),
			    "a in count: 1\nerror at 3: this name was recorded before with another unit\n");
}

static void a_value_keeps_what_it_is_a_measure_of(void **state)
{
	static const char *const cases[][2] = {
		{"t", "ticks: 30"},
		{"(t - time(loop(10))) / 2", "ticks: 10"},
		{"2 * t / n + 1", "ticks: 11"},
		{"t, \"cycles\"", "cycles: 30"},
		{"t / t", "count: 1"},
		{"90 / t", "count: 3"},
		{"40 - t", "count: 10"},
		{"t > 5", "count: 1"},
		{"t\nrecord \"a\", 1", "count: 1 30"},
		{"n", "count, exact: 6"},
		{"(n - count(\"branches\", loop(2))) / counters, \"events\"", "events, exact: 1"},
		{"n + rdmsr(1)", "count: 6"},
		{"n + count(\"cycles\", loop(1))", "count: 7"},
		{"sample(\"branches\", 2, loop(6))", "count: 6"},
		{"6", "count: 6"},
	};
	char expected[60];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(expected, sizeof(expected), "a in %s\n", cases[i][1]);
		assert_string_equal(
			run_lines("let t = time(loop(30))\nlet n = count(\"branches\", loop(6))\nrecord \"a\", %s",
				  cases[i][0]),
			expected);
	}
}

static void a_measurement_reaches_the_machine_whole(void **state)
{
	const struct script_measurement *seen = &bench.last_measurement;

	(void)state;
	assert_value("sample(\"event=0xc0,umask=1:u\", 77, user(far_call(5)))", 5);
	assert_string_equal(seen->workload.name, "far-call");
	assert_true(seen->workload.user && seen->event.user && !seen->event.kernel);
	assert_int_equal(seen->event.code, 0x1c0);
	assert_int_equal(seen->period, 77);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expressions),
		cmocka_unit_test(arithmetic_agrees_with_c),
		cmocka_unit_test(statements),
		cmocka_unit_test(an_abort_costs_only_its_own_experiment),
		cmocka_unit_test(the_preamble_runs_before_each_experiment),
		cmocka_unit_test(many_names_and_texts_stay_apart),
		cmocka_unit_test(records_have_limits),
		cmocka_unit_test(a_value_keeps_what_it_is_a_measure_of),
		cmocka_unit_test(a_measurement_reaches_the_machine_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
