/* Names of registers and exceptions, names in braces, and the statements that show or move things. */
#include <stdio.h>
#include <string.h>

#include "lib/registers.h"
#include "tests/unit/script/bench.h"
#include "tests/unit/unit.h"

#define assert_cases(cases)                                                                                            \
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)                                                                 \
	assert_string_equal(run_lines("%s", (cases)[i][0]), (cases)[i][1])

static void registers_have_their_vendors_names(void **state)
{
	static const char *const cases[][2] = {
		{"print IA32_PERF_GLOBAL_CTRL, IA32_PMC0 + 1, IA32_PMC9, IA32_PMC_GP31_CFG_A", "1> 911 194 202 6525\n"},
		{"print PERF_CTR5 - 0xc0010000, PerfCntrGlobalCtl - 0xc0000000, MSR_CRU_ESCR2", "1> 523 769 972\n"},
		{"print MMCR0, PMC1, UPMC6, SIER3", "1> 795 787 776 753\n"},
		{"print PMCR_EL0 == 0xdce0, PMEVTYPER30_EL0 + 1 == PMCCFILTR_EL0", "1> 1 1\n"},
		{"print PMC0", "2:7: unknown name 'PMC0'; did you mean 'IA32_PMC0'?"},
		{"print IA32_PMC01", "2:7: unknown name 'IA32_PMC01'; did you mean 'IA32_PMC0'?"},
		{"print ia32_debugctl", "2:7: unknown name 'ia32_debugctl'; did you mean 'IA32_DEBUGCTL'?"},
		{"print MSR_CORE_PERF_GLOBAL_CTRL",
		 "2:7: unknown name 'MSR_CORE_PERF_GLOBAL_CTRL'; did you mean 'IA32_PERF_GLOBAL_CTRL'?"},
		{"print SPRN_MMCRA", "2:7: unknown name 'SPRN_MMCRA'; did you mean 'MMCRA'?"},
		{"print MSR_EFER", "2:7: unknown name 'MSR_EFER'; 'barepmu list registers' has those of the registers"},
	};

	(void)state;
	assert_cases(cases);
}

static void a_name_leads_to_its_number_and_back(void **state)
{
	struct named_register each;
	char name[REGISTER_NAME_SIZE];
	u32 number;

	(void)state;
	for (unsigned i = 0; register_at(i, NULL, &each); i++) {
		assert_true(register_by_name(each.name, strlen(each.name), &number));
		assert_int_equal(number, each.number);
	}
	assert_true(register_by_number("i586", "netburst", 0x309, name));
	assert_string_equal(name, "MSR_FLAME_COUNTER1");
	assert_true(register_by_number("x86_64", "intel-arch", 0x309, name));
	assert_string_equal(name, "IA32_FIXED_CTR0");
	assert_true(register_by_number("ppc64", "power9", 0x311, name));
	assert_string_equal(name, "MMCR2");
	assert_false(register_by_number("x86_64", "amd", 0x1c0010200, name));
}

static void the_first_releases_scripts_may_use_any_new_word(void **state)
{
	static const char *const words[] = {"print", "warn", "unless", "exception", "migrate",
					    "cpu",   "cpus", "asm",    "MMCR0",	    "IA32_PMC0"};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		assert_string_equal(
			run_lines("let %s = 2\nfor %s in %s, 3\nrecord \"a{b}\", %s + faults(rdmsr(0x1000))\nend",
				  words[i], words[i], words[i], words[i]),
			"a{b} in count: 3 4\n");
}

static void an_exception_has_a_name(void **state)
{
	static const char *const cases[][2] = {
		{"print exception(rdmsr(0x1000)), exception(rdmsr(0x1001)), exception(rdmsr(0x1002)), "
		 "exception(rdmsr(1))",
		 "1> #GP #PF other none\n"},
		{"expect exception(wrmsr(0x1000, 1)) == \"#UD\"",
		 "line-2 fail [exception(wrmsr(0x1000, 1)) == \"#UD\"] [#GP == #UD]\n"},
		{"let e = exception(rdmsr(0x1000))\nrdmsr(1)\nrecord \"a {e}\", e == \"#GP\"", "a #GP in count: 1\n"},
		{"expect exception(1) == \"GP\"", "2:25: unknown exception 'GP'; did you mean '#GP'?"},
		{"expect exception(1) == 13", "2:24: expected text in quotes, not a number"},
		{"expect faults(rdpmc(99)) == 13",
		 "2:29: faults() gives 1 or 0; to ask which exception it was, write exception(...) == \"#GP\""},
		{"print faults(1) + faults(1) == 2", "1> 0\n"},
		{"expect count(exception(1), loop(1))", "2:14: expected an event, such as \"cycles\""},
	};

	(void)state;
	assert_cases(cases);
}

static void print_and_warn(void **state)
{
	static const char *const cases[][2] = {
		{"wrmsr(1, 1000)\nlet r = rdmsr(1)\nprint \"r\", r, r + 0, \"{r}\", r & 8\nprint -1, pmu, "
		 "user(loop(3))",
		 "1> r 0x3e8 (1000) 1000 0x3e8 0x8\n2> -1 intel-arch user(loop(3))\n"},
		{"print \"{pmu} {width} {IA32_PMC0} { width } {} {\\\"}\"",
		 "1> intel-arch 48 0xc1 { width } {} {\"}\n"},
		{"for i in 1 to 3\nwarn unless i < 2, \"{i} is late\"\nend",
		 "line-3 warn [i < 2] [2 < 2 with i = 2 (2 of 3 cases failed)]2 is late\n"},
		{"warn unless 1", "line-2 pass [1] [1]\n"},
		{"require 0, \"not on {pmu}\"\nprint 1", "skip at 2: not on intel-arch\n"},
		{"warn 1", "2:1: a warning is written 'warn unless CONDITION[, \"MEANING\"]'"},
		{"let total = 1\nprint \"{totl}\"", "3:9: unknown name 'totl'; did you mean 'total'?"},
		{"print wrmsr(1, 2)", "2:7: expected a number, not a call that gives no value"},
		{"on pmi\nprint 1\nend",
		 "3:1: 'print' cannot be used in a handler; keep what the handler sees in a variable"},
	};

	(void)state;
	assert_cases(cases);
}

static void a_metrics_name_takes_variables(void **state)
{
	static const char *const cases[][2] = {
		{"repeat 2\nfor n in 1, 2\nrecord \"loop-{n}\", n\nend\nend",
		 "loop-1 in count: 1 1\nloop-2 in count: 2 2\n"},
		{"let n = 1\nlet name = \"a{n}\"\nlet n = 2\nrecord name, 5\nrecord \"a1\", 6", "a1 in count: 5 6\n"},
		{"for w in loop(1), far_call(2)\nfor e in \"r1\", \"r2\"\nrecord \"{e}/{w}\", count(e, w)\nend\nend",
		 "r1/loop(1) in count: 1\nr2/loop(1) in count: 1\nr1/far-call(2) in count: 2\nr2/far-call(2) in count: "
		 "2\n"},
		{"for size in 1, 2\nrecord \"loop-{sise}\", 1\nend", "3:15: unknown name 'sise'; did you mean 'size'?"},
		{"for n in 1, 2\ntime_copies(\"n={m}\", 0, asm(\"\"), asm(\"\"))\nend", "3:17: unknown name 'm'"},
		{"for n in 1, 2\nrecord \"vaddps {k1}\", 1\nend", "vaddps {k1} in count: 1 1\n"},
		{"let t = \"\"\nrecord \"{t}\", 1", "error at 3: a name or a unit has from 1 to 120 characters\n"},
		{"let n = 1 << 62\nrecord \"{n}{n}{n}{n}{n}{n}{n}\", 1",
		 "error at 3: a name or a unit has from 1 to 120 characters\n"},
		{"let n = 1\nexpect can_count(\"r{n}\")",
		 "3:20: an event cannot have a name in braces; write 'for event in' and the events"},
	};

	(void)state;
	assert_cases(cases);
}

static void code_has_a_variant_for_each_value(void **state)
{
	static const char *const cases[][2] = {
		{"for a in 1, 2 * 3\nfor b in -1 to 0\nprint asm(\"{a} {b} {a} {k1}\")\nend\nend",
		 "1> 1 -1 1 {k1}\n2> 1 0 1 {k1}\n3> 6 -1 6 {k1}\n4> 6 0 6 {k1}\n"},
		{"let p = \"lock\"\nfor i in \"inc\", \"dec\"\nprint asm(\"{p} {i} {IA32_PMC0}\")\nend",
		 "1> lock inc 193\n2> lock dec 193\n"},
		{"let r = PMC1\nlet s = r + 1\nif pmu == \"amd\"\nlet s = 1 << 40\nend\nprint asm(\"{s}\")",
		 "1> 788\n"},
		{"for i in 1 to counters\nend\nfor i in 7, 7\nprint asm(\"{i}\")\nend", "1> 7\n2> 7\n"},
		{"for c in \"a\", \"b\"\nrecord \"sum\", time(asm(\"{c}\"))\nend", "sum in ticks: 97 98\n"},
		{"let n = rdmsr(1)\nprint asm(\"{n}\")",
		 "3:13: asm() is assembled before the boot, when 'n' is not known; "
		 "give it constants by 'let' or 'for', or pass it in a register, as by 'let asm.rcx = ...'"},
		{"let n = 1\nrepeat 2\nprint asm(\"{n}\")\nlet n = n * 2\nend",
		 "5:5: an asm() in this loop has {n}, so the loop cannot change it; write 'for n in' and its values"},
		{"if 0\nlet n = 5\nend\nprint asm(\"{n}\")",
		 "error at 5: this asm() was not assembled for n = 0, which could not be foreseen\n"},
		{"for a in 1 to 16\nfor b in 1 to 17\nprint asm(\"{a}{b}\")\nend\nend",
		 "4:15: the values of its variables make more than the limit of 256 variants of this asm()"},
	};

	(void)state;
	assert_cases(cases);
	assert_non_null(strstr(run_lines("print asm(\"{width}\")"), "'width' is not known"));
	assert_non_null(strstr(run_lines("let p = pmu\nprint asm(\"{p}\")"), "'p' is not known"));
	assert_string_equal(
		run_text("let n = 1\nexperiment a\nlet n = width\nprint n\nexperiment b\nprint asm(\"{n}\")"),
		"1> 48\n1> 1\n");
}

static void registers_outlast_a_run_of_code(void **state)
{
#define CODE "let n = 1\nlet code = asm(\"{n}\")\n"
#define NOT_KEPT "registers are kept only by run(asm(...)), if it ends without a fault, and until the next asm runs\n"
	static const char *const cases[][2] = {
		{CODE "run(code)\nrun(loop(1))\nprint asm.rax, asm.rbx, asm.edi, asm.r15",
		 "1> 0x100000000 0x100000003 0x7 0x10000000f\n"},
		{"print asm.rax", "error at 2: " NOT_KEPT},
		{CODE "run(code)\ntime(code)\nprint asm.rax", "error at 6: " NOT_KEPT},
		{CODE "run(code)\nprint asm.r3", "skip at 5: x86_64 has no such register\n"},
		{"let asm.rcx = width\nlet asm.edx = -1\nlet asm = 2\nprint asm",
		 "register 1 = 0x30\nregister 2 = 0xffffffff\n1> 2\n"},
		{"let asm.x0 = 1\nprint 1", "skip at 2: x86_64 has no such register\n"},
		{"let asm.rax = \"a\"", "2:15: expected a number, not text in quotes"},
		{"on pmi\nlet asm.rax = 1\nend",
		 "3:5: 'asm' cannot be used in a handler; keep what the handler sees in a variable"},
		{"print asm.xmm0", "2:11: expected a general register, such as rax, eax, r3 or x0, not 'xmm0'"},
	};

	(void)state;
	assert_cases(cases);
}

static void a_block_runs_on_another_cpu(void **state)
{
	static const char *const cases[][2] = {
		{"for c in 0 to cpus - 1\non cpu c\nrepeat 2\nprint cpu\nend\nend\nend\nprint cpu",
		 "1> 0\n2> 0\n3> 1\n4> 1\n5> 0\n"},
		{"on pmi\nlet where = cpu\nend\nwrmsr(0xfff, 2)\nprint where, cpu", "watching\n1> 1 0\n"},
		{"on cpu 1\nmigrate()\nrdmsr(0x1000)\nend\nprint 1", "migrated\nfault at 4: #GP\n"},
		{"on cpu 2\nprint 1\nend", "skip at 2: no such CPU\n"},
		{"on cpu 1\nif 1\non cpu 0", "4:1: an 'on cpu' cannot stand in another: end that one first"},
		{"on core 1", "2:4: expected 'pmi', or 'cpu' and its number, not 'core'"},
		{"on pmi\nmigrate()\nend",
		 "3:1: 'migrate' cannot be used in a handler; keep what the handler sees in a variable"},
	};

	(void)state;
	assert_cases(cases);
}

static void what_a_run_makes_has_limits(void **state)
{
	(void)state;
	assert_string_equal(run_lines("for i in 1 to 9999\nlet t = \"{i} {i} {i}\"\nend\nprint 1"),
			    "error at 3: the texts with names in braces take more than the limit of 64 KiB\n");
	assert_non_null(strstr(run_lines("repeat 1001\nprint 1\nend"),
			       "error at 3: printed more than the limit of 1000 lines"));
}

/* A kernel compiles a script before it knows each CPU's PMU. */
static void a_pmu_or_a_vendor_rules_out_other_architectures(void **state)
{
	static const struct {
		const char *condition;
		bool compiles;
	} cases[] = {{"pmu == \"power9\"", true}, {"vendor == \"ibm\"", true},	{"pmu == \"ppc970\" && version", true},
		     {"pmu == \"p6\"", false},	  {"pmu != \"power9\"", false}, {"pmu == \"none\"", false}};
	const struct script_setting setting = {.arch = "x86_64", .workloads = (const char *const[]){"loop", NULL}};
	char text[100];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text), "experiment e\nrequire %s\nprint time(hypercall(1))", cases[i].condition);
		assert_int_equal(script_compile(&bench.program, text, strlen(text), &setting, &bench.mistake),
				 cases[i].compiles);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(registers_have_their_vendors_names),
		cmocka_unit_test(a_name_leads_to_its_number_and_back),
		cmocka_unit_test(the_first_releases_scripts_may_use_any_new_word),
		cmocka_unit_test(an_exception_has_a_name),
		cmocka_unit_test(print_and_warn),
		cmocka_unit_test(a_metrics_name_takes_variables),
		cmocka_unit_test(code_has_a_variant_for_each_value),
		cmocka_unit_test(registers_outlast_a_run_of_code),
		cmocka_unit_test(a_block_runs_on_another_cpu),
		cmocka_unit_test(what_a_run_makes_has_limits),
		cmocka_unit_test(a_pmu_or_a_vendor_rules_out_other_architectures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
