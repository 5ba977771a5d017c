/* Words for the registers that a log gives by number. */
#include "lib/registers.h"

#include "host/report/evidence.h"
#include "lib/text.h"

#define NETBURST_FIRST_ESCR 0x3a0
#define NETBURST_LAST_ESCR 0x3e1

const char *register_in_words(struct arena *arena, const struct run *run, u64 number)
{
	const char *arch = run_machine(run, "arch"), *pmu = run_machine(run, "pmu");
	const char *digits = arena_print(arena, text_after(arch, "ppc") ? "SPR %llu" : "%#llx", number);
	char name[REGISTER_NAME_SIZE];

	if (register_by_number(arch, pmu, number, name))
		return arena_print(arena, "%s (%s)", name, digits);
	if (text_equal(pmu, "netburst") && number >= NETBURST_FIRST_ESCR && number <= NETBURST_LAST_ESCR)
		return arena_print(arena, "ESCR (%s)", digits);
	return arena_print(arena, "register %s", digits);
}
