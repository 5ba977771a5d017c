/* Random bytes seldom compile, so these choose among the grammar's rules: each input is a sound script, and runs. */
#include <stdlib.h>
#include <string.h>

#include "tests/unit/script/bench.h"

#define DEEPEST 12

/* In a rule, $ stands for a number and @ for statements. The first of each kind has neither. Brackets enclose a
 * handler, and ` and ' another CPU's block. */
static const char *const numbers[] = {
	"1",
	"0",
	"3",
	"64",
	"0x1000",
	"0x8000000000000000",
	"-1",
	"a",
	"b",
	"pmis()",
	"($ + $)",
	"($ - $)",
	"($ * $)",
	"($ / $)",
	"($ % $)",
	"($ << $)",
	"($ >> $)",
	"($ & $)",
	"($ | $)",
	"($ ^ $)",
	"($ < $)",
	"($ >= $)",
	"($ == $)",
	"($ && $)",
	"($ || $)",
	"!$",
	"~$",
	"abs($)",
	"rdmsr($)",
	"cpuid($, $).ecx",
	"bits($, $, $)",
	"(pmu == \"amd\")",
	"cpu",
	"IA32_PMC0",
};
static const char *const simple[] = {
	"",
	"let a = $\n@",
	"let b = $\n@",
	"wrmsr($, $)\n@",
	"wrmsr(0xfff, $)\n@",
	"if $\n@end\n@",
	"if $\n@else if $\n@else\n@end\n@",
	"repeat $\n@end\n@",
	"for a in $ to $\n@end\n@",
	"for b in $, $\n@end\n@",
};
static const char *const outside_handlers[] = {
	"expect $\n@",
	"require $\n@",
	"record \"x\", $\n@",
	"record pmu, $, \"ticks\"\n@",
	"expect faults($) + faults(wrmsr($, $))\n@",
	"let a = sample(\"r1:u\", $, user(loop($)))\n@",
	"on pmi\n[@]end\n@",
	"on cpu $\n`@'end\n@",
	"warn unless $, \"{a} {cpu}\"\n@",
	"print $, \"{a}{b}\", exception($)\n@",
	"record \"{a} {pmu}\", exception($) == \"#GP\", \"{b}\"\n@",
	"for c in 1, -2\nfor d in 0 to 2\nlet a = time(asm(\"{c}{d}{c}\"))\nend\nend\n@",
	"migrate()\n@",
	"let asm.ecx = $\n@",
	"run(asm(\"{PMC1}\"))\nlet b = asm.rdx + $\n@",
};

struct generator {
	const u8 *data, *end;
	char text[65536];
	size_t length;
	bool in_handler, on_cpu;
};

static const char *choose(struct generator *g, char kind, unsigned depth)
{
	size_t choice = g->data < g->end && depth < DEEPEST ? *g->data++ : 0;

	if (kind == '$')
		return numbers[choice % ARRAY_SIZE(numbers)];
	choice %= ARRAY_SIZE(simple) + (g->in_handler ? 0 : ARRAY_SIZE(outside_handlers));

	const char *rule = choice < ARRAY_SIZE(simple) ? simple[choice] : outside_handlers[choice - ARRAY_SIZE(simple)];

	return g->on_cpu && strchr(rule, '`') ? "" : rule;
}

static void expand(struct generator *g, const char *rule, unsigned depth)
{
	for (; *rule; rule++) {
		if (*rule == '$' || *rule == '@')
			expand(g, choose(g, *rule, depth), depth + 1);
		else if (*rule == '[' || *rule == ']')
			g->in_handler = *rule == '[';
		else if (*rule == '`' || *rule == '\'')
			g->on_cpu = *rule == '`';
		else
			g->text[g->length++] = *rule;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct generator g;

	g.data = data;
	g.end = data + MIN(size, 500);
	g.length = 0;
	expand(&g, "let a = 0\nlet b = 0\nexperiment e\nexpect 1\n@", 0);
	bench.step_limit = 500;
	if (!strstr(run_module(g.text, g.length), "line-4 pass"))
		abort();
	return 0;
}
