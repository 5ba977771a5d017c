/* Mistakes, limits, and files as people save them. */
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/script/bench.h"
#include "tests/unit/unit.h"

static void assert_holds(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail_msg("'%s' lacks '%s'", text, part);
}

static void mistakes_are_placed_and_explained(void **state)
{
	static const char *const cases[][2] = {
		{"expect 1\n\x1a", "3:1: the character U+001A may stand only in a comment or in quotes"},
		{"expect count(instructions, loop(1))", "2:14: text stands in quotes: write \"instructions\""},
		{"expect can_count(ref-cycles:u)", "2:18: text stands in quotes: write \"ref-cycles:u\""},
		{"require pmu == intel-arch && 1", "2:16: text stands in quotes: write \"intel-arch\""},
		{"record total, 1", "2:8: text stands in quotes: write \"total\""},
		{"let event = \"r1\"\nexpect can_count(evnt)", "3:18: unknown name 'evnt'; did you mean 'event'?"},
		{"printf(1)", "2:1: there is no 'printf': write print \"TEXT\", VALUE"},
		{"lop x", "2:1: unknown statement 'lop'"},
		{"expcet 1", "2:1: unknown statement 'expcet'; did you mean 'expect'?"},
		{"wrmrs(1, 2)", "2:1: unknown function 'wrmrs'; did you mean 'wrmsr'?"},
		{"expect time(lop(1))", "2:13: unknown function 'lop'; did you mean 'loop'?"},
		{"let total = 1\n\texpect totl", "3:9: unknown name 'totl'; did you mean 'total'?"},
		{"expect verison", "2:8: unknown name 'verison'; did you mean 'version'?"},
		{"expect count(\"instrctions\", loop(1))",
		 "2:15: unknown event 'instrctions'; did you mean 'instructions'?"},
		{"for e in \"cycles\", \"cylces\"\nexpect count(e, loop(1))\nend", "2:21: unknown event 'cylces'"},
		{"require arch == \"x86-64\"", "2:18: unknown arch 'x86-64'; did you mean 'x86_64'?"},
		{"require vendor == \"arm64\"", "2:20: unknown vendor 'arm64'; it is one of intel, amd,"},
		{"expect count(\u201ccycles\u201d, loop(1))", "2:14: a curly quote (U+201C)"},
		{"record \"a\u201d, 1, \"b\"", "2:10: a curly quote (U+201D)"},
		{"expect count(\x93x\x94, loop(1))", "2:14: a curly quote (U+201C)"},
		{"record \"\u00e9\u00e9\", 1 \u2013 2", "2:16: a typographic dash (U+2013)"},
		{"record 'a', 1", "2:8: a single quote"},
		{"record \"a, 1\nrecord \"b\", 1", "2:8: this quote is never closed"},
		{"run(asm(\"nop)\nrecord \"b\", 1", "2:9: this quote is never closed"},
		{"run(asm(\"nop\nnop\"))\nexpect x", "4:8: unknown name 'x'"},
		{"expect 1 +\nexpect 1", "2:11: expected a value before the end of the line"},
		{"expect (1", "2:10: expected ')' before the end of the line"},
		{"expect 1 = 1", "2:10: expected the end of the line, not '='; to compare, write '=='"},
		{"expect 1 < 2 < 3", "2:14: comparisons do not chain"},
		{"expect 18446744073709551616", "2:8: '18446744073709551616' is not a decimal or 0x number"},
		{"for n in 1,000", "2:12: a decimal number may not start with 0"},
		{"for n in 1..3", "2:11: a range is written 'FIRST to LAST'"},
		{"x = 1", "2:1: a variable is set with 'let x = ...'"},
		{"wrmsr(1)", "2:8: wrong number of arguments: write wrmsr(MSR, VALUE)"},
		{"rdmsr(1, 2)", "2:8: wrong number of arguments: write rdmsr(MSR)"},
		{"expect wrmsr(1, 2)", "2:8: expected a number, not a call that gives no value"},
		{"expect count(\"cycles\", 5)", "2:24: expected a workload"},
		{"expect pmu == 1", "2:15: expected text in quotes, not a number"},
		{"expect cpuid(1)", "2:16: expected .eax, .ebx, .ecx or .edx"},
		{"loop(5)", "2:1: a workload does nothing by itself"},
		{"let e = \"cycles\"\nlet e = \"r1\"", "3:5: 'e' is in use"},
		{"if 1\nlet w = loop(1)\nend\nrun(w)", "5:5: unknown name 'w'"},
		{"repeat 2\nexpect 1", "2:1: this block has no 'end'"},
		{"if 1\nexpect 1\nexperiment f", "2:1: this block has no 'end'"},
		{"end", "2:1: this 'end' closes nothing"},
		{"repeat 1\nelse", "3:1: this 'else' has no 'if'"},
		{"on pmi\nexpect 1\nend", "3:1: 'expect' cannot be used in a handler"},
		{"on pmi\nrun(loop(1))\nend", "3:1: 'run' cannot be used in a handler"},
		{"rdmsr(1)", "1:12: this experiment reports nothing"},
		{"expect 1\nexperiment e", "3:12: there is already an experiment of this name"},
		{"record \"\", 1", "2:9: a name or a unit has from 1 to"},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_holds(run_lines("%s", cases[i][0]), cases[i][1]);
	assert_holds(run_text(""), "1:1: there is no experiment here");
	assert_holds(run_text("# a\nexpect 1"), "2:1: only let and require may stand before");
	assert_holds(run_module("experiment\0", 11), "1:11: a NUL character");
}

static const char *repeated(const char *pattern, unsigned times)
{
	static char buffers[2][2 * SCRIPT_MAX_BYTES];
	static unsigned turn;
	char *text = buffers[turn++ % 2], *at = text;

	for (unsigned i = 0; i < times; i++)
		at += sprintf(at, pattern, i);
	return text;
}

static void each_limit_is_reached_and_not_passed(void **state)
{
	static const struct {
		const char *before, *opening, *middle, *closing;
		unsigned most;
		const char *refusal;
	} cases[] = {
		{"expect ", "(", "1", ")", SCRIPT_MAX_EXPRESSION_DEPTH - 1, "nested deeper than the limit of 64"},
		{"expect ", "-", "1", "", SCRIPT_MAX_EXPRESSION_DEPTH - 1, "nested deeper than the limit of 64"},
		{"expect ", "bits(1,63,", "0", ")", SCRIPT_MAX_EXPRESSION_DEPTH / 2 - 1, "nested deeper"},
		{"expect 1 + ", "faults(", "1", ")", SCRIPT_MAX_EXPRESSION_DEPTH / 2 - 1, "nested deeper"},
		{"expect 1\n", "repeat 1\n", "", "end\n", SCRIPT_MAX_NESTING, "nested deeper than the limit of 32"},
		{"expect 1\n", "let v%u = 1\n", "", "", SCRIPT_MAX_VARIABLES, "limit of 256 variables"},
		{"", "expect 1\n", "", "", SCRIPT_MAX_EXPECTS, "limit of 1000 expects"},
		{"expect 1\n", "experiment x%u\nexpect 1\n", "", "", SCRIPT_MAX_EXPERIMENTS - 1,
		 "limit of 256 experiments"},
		{"expect 1\n", "#", "", "", SCRIPT_MAX_BYTES - 22, "larger than the limit of 256 KiB"},
		{"expect 1", "+1", "", "", (SCRIPT_MAX_INSTRUCTIONS - 7) / 2, "limit of 131072 operations"},
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (unsigned times = cases[i].most; times <= cases[i].most + 1; times++) {
			const char *result =
				run_lines("%s%s%s%s", cases[i].before, repeated(cases[i].opening, times),
					  cases[i].middle, *cases[i].closing ? repeated(cases[i].closing, times) : "");

			assert_holds(result, times == cases[i].most ? "line-2 " : cases[i].refusal);
		}
	}
}

static void saved_any_way_it_means_the_same(void **state)
{
	static const char *const texts[] = {
		"experiment e # d\u00e9j\u00e0 \u201cvu\u201d\nexpect 0xab == 1\n",
		"experiment e\r\nexpect 0xab == 1\r\n",
		"experiment e\rexpect 0xab == 1",
		"\ufeffexperiment\te \n\texpect\u00a00xab\u00a0==\u202f1\u200b\n",
		"experiment e # \U0001f600\nexpect 0xab == 1",
	};
	static const char *const encodings[] = {"UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE", "CP1252//IGNORE"};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts) * ARRAY_SIZE(encodings); i++) {
		const char *text = texts[i % ARRAY_SIZE(texts)], *encoding = encodings[i / ARRAY_SIZE(texts)];
		char file[400], *to = file, *from = (char *)text;
		size_t left = strlen(text), room = sizeof(file);
		iconv_t converter = iconv_open(encoding, "UTF-8");

		iconv(converter, &from, &left, &to, &room);
		iconv_close(converter);
		run_module(file, (size_t)(to - file));
		assert_holds(bench.transcript, "line-2 fail [0xab ==");
		assert_holds(bench.transcript, "1] [0xab == 0x1]\n");
	}
}

static const char module[] =
	SCRIPT_MODULE_MARK "name 0 - 1\na\n"
			   "text 0 - 50\nexperiment a\nrecord \"a\", count(\"X_Y:u\", asm(\"x\"))\n\n"
			   "event 1 intel-arch:06_8[CD] 2\nr1\n"
			   "event 1 intel-arch:06_5E 4\nr2:u\n"
			   "event 1 amd:* 2\nr3\n"
			   "code 2 i586 1\n\x01\n"
			   "code 2 x86_64 2\n\x02\x03\n"
			   "name 0 - 1\nb\n"
			   "text 0 - 26\nexperiment b\nrecord \"b\", 2\n"
			   "end 0 - 0\n\n";

static void links_are_chosen_by_the_machine(void **state)
{
	(void)state;
	assert_string_equal(run_text(module), "a in count: 5\nb in count: 2\n");
	assert_int_equal(bench.last_measurement.event.code, 2);
	bench.facts.number[FACT_MODEL] = 140;
	run_text(module);
	assert_int_equal(bench.last_measurement.event.code, 1);
	bench.facts.number[FACT_MODEL] = 143;
	assert_holds(run_text(module), "refused at 2: the event X_Y:u was not resolved for this PMU");
	assert_holds(run_lines("expect time(asm(\"nop\"))"), "refused at 2: this asm() was not assembled for x86_64");
}

static void a_cut_module_is_never_taken_for_whole(void **state)
{
	(void)state;
	for (size_t size = strlen(SCRIPT_MODULE_MARK); size < strlen(module); size++)
		assert_holds(run_module(module, size), "damaged");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mistakes_are_placed_and_explained),
		cmocka_unit_test(each_limit_is_reached_and_not_passed),
		cmocka_unit_test(saved_any_way_it_means_the_same),
		cmocka_unit_test(links_are_chosen_by_the_machine),
		cmocka_unit_test(a_cut_module_is_never_taken_for_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
