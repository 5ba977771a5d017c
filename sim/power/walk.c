#include "sim/power/walk.h"

#define B 18
#define BC 16
#define BCLR 16
#define BCCTR 528

#define LINKS 1
#define ABSOLUTE 2
#define IGNORES_CONDITION 0x10
#define IGNORES_CTR 0x04
#define WANTS_CTR_ZERO 0x02

/* The three instructions below are matched with their general register masked out. */
#define MOVE_MASK 0xfc1fffffU
#define MFLR 0x7c0802a6U
#define MTLR 0x7c0803a6U
#define MTCTR 0x7c0903a6U

static u64 target_of(const struct walk *walk, u32 word, unsigned bits)
{
	s64 displacement = (s64)((u64)(word & ~3U) << (64 - bits)) >> (64 - bits);

	return (word & ABSOLUTE ? 0 : walk->address) + (u64)displacement;
}

static u64 branch(struct walk *walk, u32 word, unsigned options, u64 target, struct walk_tally *tally)
{
	bool taken = true;

	tally->branches++;
	if (!(options & IGNORES_CTR))
		taken = (--walk->ctr == 0) == ((options & WANTS_CTR_ZERO) != 0);
	if (!(options & IGNORES_CONDITION) && target > walk->address) {
		tally->undecided++;
		taken = false;
	}
	if (word & LINKS)
		walk->lr = walk->address + 4;
	return taken ? target : walk->address + 4;
}

static void move_or_load(struct walk *walk, u32 word, struct walk_tally *tally)
{
	u64 *gpr = &walk->gpr[word >> 21 & 31];
	unsigned extended = word >> 1 & 0x3ff;

	if ((word & MOVE_MASK) == MFLR) {
		walk->unsettled |= *gpr != walk->lr;
		*gpr = walk->lr;
	} else if ((word & MOVE_MASK) == MTLR) {
		walk->lr = *gpr;
	} else if ((word & MOVE_MASK) == MTCTR) {
		walk->unsettled = true;
		walk->ctr = *gpr;
	} else if (extended == 21 || extended == 23 || extended == 87 || extended == 279) {
		tally->loads++;
		tally->indexed_loads++;
	}
}

/* Returns the next instruction's address. */
static u64 step(struct walk *walk, u32 word, struct walk_tally *tally)
{
	unsigned opcode = word >> 26, options = word >> 21 & 31, extended = word >> 1 & 0x3ff;

	if (opcode == B)
		return branch(walk, word, IGNORES_CONDITION | IGNORES_CTR, target_of(walk, word, 26), tally);
	if (opcode == BC)
		return branch(walk, word, options, target_of(walk, word, 16), tally);
	if (opcode == 19 && extended == BCLR)
		return branch(walk, word, options, walk->lr, tally);
	if (opcode == 19 && extended == BCCTR) {
		walk->unsettled = true;
		return branch(walk, word, options, walk->ctr, tally);
	}
	if (opcode == 31)
		move_or_load(walk, word, tally);
	if ((opcode & ~3U) == 32 || (opcode & ~3U) == 40 || opcode == 58)
		tally->loads++;
	return walk->address + 4;
}

/* The walk as it was when it last went backwards by a bc. */
struct lap {
	u64 address, lr, ctr, left;
	struct walk_tally tally;
};

/* A lap that ended as it began, but for counting CTR down, repeats until CTR runs out. Returns how often it can. */
static u64 repeats_of(const struct lap *lap, const struct walk *walk, u64 left)
{
	if (lap->address != walk->address || lap->lr != walk->lr || walk->unsettled || lap->ctr < walk->ctr)
		return 0;

	u64 fit = left / (lap->left - left), fall = lap->ctr - walk->ctr;

	return fall ? MIN(fit, (MAX(walk->ctr, 1) - 1) / fall) : fit;
}

struct walk_tally walk_on(struct walk *walk, u64 instructions)
{
	struct walk_tally tally = {0};
	struct lap lap = {0};

	walk->unsettled = true;
	for (u64 left = instructions; left;) {
		u64 from = walk->address;
		u32 word = walk->fetch(from);

		walk->address = step(walk, word, &tally);
		left--;
		if (word >> 26 != BC || walk->address > from)
			continue;

		u64 laps = repeats_of(&lap, walk, left);

		left -= laps * (lap.left - left);
		walk->ctr -= laps * (lap.ctr - walk->ctr);
		tally.branches += laps * (tally.branches - lap.tally.branches);
		tally.undecided += laps * (tally.undecided - lap.tally.undecided);
		tally.loads += laps * (tally.loads - lap.tally.loads);
		tally.indexed_loads += laps * (tally.indexed_loads - lap.tally.indexed_loads);
		lap = (struct lap){walk->address, walk->lr, walk->ctr, left, tally};
		walk->unsettled = false;
	}
	return tally;
}
