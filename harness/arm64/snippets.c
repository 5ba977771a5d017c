/* A snippet's registers are x0 to x4. An access writes x0 or reads into it, x1 has the bits to flip, and x2 selects. */
#include "harness/timing.h"
#include "pmu/arm64/registers.h"

#define FLIP 0xca010000 /* eor x0, x0, x1 */

static const u32 flip_and_fence[] = {FLIP, PM_ISB};
static const u32 disable_and_fence[] = {PM_MSR(PMCNTENCLR, 1), PM_ISB};

/* A snippet points at its code, so the latest few keep a place each. The selected route pays for its selection. */
static struct snippet access(u32 number, u32 instruction)
{
	static u32 places[8][3];
	static unsigned made;
	u32 *code = places[made++ % ARRAY_SIZE(places)];

	code[0] = PM_MSR(PMSELR, 2);
	code[1] = PM_ISB;
	code[2] = instruction;
	if (PM_IS_SELECTED(number))
		return (struct snippet){.code = {code, sizeof(places[0])}, .registers[2] = PM_SELECTION(number)};
	return (struct snippet){.code = {code + 2, sizeof(*code)}};
}

struct snippet snippet_read(const struct pmu_route *route)
{
	return access(route->number, PM_MRS(route->number, 0));
}

/* No value written to PMCNTENSET disables a counter, so there the filler does that, and each copy enables it. */
struct snippet snippet_write(u32 number, u64 value, u32 toggle)
{
	struct snippet snippet = access(number, PM_MSR(number, 0));
	bool enables = number == PMCNTENSET;

	snippet.filler = (struct code_bytes){enables ? disable_and_fence : flip_and_fence, toggle ? sizeof(u32) : 0};
	snippet.registers[0] = enables ? value | toggle : value;
	snippet.registers[1] = toggle;
	return snippet;
}

struct snippet snippet_serialised(struct snippet snippet)
{
	if (snippet.filler.size)
		snippet.filler.size += sizeof(u32);
	else
		snippet.filler = (struct code_bytes){flip_and_fence + 1, sizeof(u32)};
	return snippet;
}

/* KVM traps every read of an identification register, by HCR_EL2.TID3, and answers it itself. */
const char *snippet_plain_exit(struct snippet *snippet)
{
	static const u32 read_identity = PM_MRS(FEATURES_PROCESSOR0, 0);

	*snippet = (struct snippet){.code = {&read_identity, sizeof(read_identity)}};
	return "mrs-id";
}
