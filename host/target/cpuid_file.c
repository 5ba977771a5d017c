#include "host/target/cpuid_file.h"

#include <string.h>

#include "host/command.h"
#include "host/support/files.h"

/* A thousand CPUs take 8 MB, and twice that in UTF-16. */
#define FILE_LIMIT ((size_t)32 << 20)

/* Mail may wrap a line, and quote its second half. Old versions of the tool print no subleaf. */
#define GAP "[\\s>,]++"
#define NUMBER "0x([[:xdigit:]]{1,8})"
#define HEADING "\\bCPU(?: +\\d+)?:[ \\t]*$"
#define REGISTERS GAP "eax=" NUMBER GAP "ebx=" NUMBER GAP "ecx=" NUMBER GAP "edx=" NUMBER "(?![[:alnum:]])"
#define LEAF "\\b" NUMBER "(?:[ \\t]+" NUMBER ")?:(?:" REGISTERS "|[ \\t]*+(?:eax=|e?a?x?\\s*+\\z))"

enum group {
	GROUP_LEAF = 1,
	GROUP_SUBLEAF,
	GROUP_EAX,
	GROUP_EDX = GROUP_EAX + 3,
};

/* One CPU's lines. */
struct block {
	struct sim_dump dump;
	u32 last_leaf, last_subleaf;
	bool is_dense; /* it has leaf 3, which nobody keeps who picks the lines that matter */
	bool ends_broken;
	const char *flaw;
	int flaw_offset;
};

struct reader {
	const char *name, *text;
	GMatchInfo *match;
	int offset; /* of the last line taken */
};

static int digits(const struct reader *reader, int group)
{
	int start = 0, end = 0;

	g_match_info_fetch_pos(reader->match, group, &start, &end);
	return end - start;
}

static u32 number(const struct reader *reader, int group)
{
	g_autofree char *text = g_match_info_fetch(reader->match, group);

	return text ? (u32)g_ascii_strtoull(text, NULL, 16) : 0;
}

/* The tool prints eight digits, so where the other registers have them, a shorter one has lost its end. */
static bool is_whole(const struct reader *reader)
{
	int full = 0;

	for (int group = GROUP_EAX; group <= GROUP_EDX; group++)
		full += digits(reader, group) == 8;
	return digits(reader, GROUP_EDX) && !(full == 3 && digits(reader, GROUP_EDX) < 8);
}

static void note_flaw(const struct reader *reader, struct block *block, const char *flaw)
{
	if (!block->flaw) {
		block->flaw = flaw;
		block->flaw_offset = reader->offset;
	}
}

static void take_line(struct reader *reader, struct block *block)
{
	const struct sim_leaf line = {0,
				      number(reader, GROUP_LEAF),
				      number(reader, GROUP_SUBLEAF),
				      {number(reader, GROUP_EAX), number(reader, GROUP_EAX + 1),
				       number(reader, GROUP_EAX + 2), number(reader, GROUP_EDX)}};
	const struct sim_leaf *earlier = dump_find(&block->dump, 0, line.leaf, line.subleaf);

	g_match_info_fetch_pos(reader->match, 0, &reader->offset, NULL);
	block->is_dense |= line.leaf == 3;
	block->ends_broken = !is_whole(reader);
	if (line.leaf > block->last_leaf || (line.leaf == block->last_leaf && line.subleaf > block->last_subleaf)) {
		block->last_leaf = line.leaf;
		block->last_subleaf = line.subleaf;
	}
	if (!dump_keeps(line.leaf, line.subleaf))
		return;
	if (block->ends_broken)
		note_flaw(reader, block, "this line is damaged or cut short: it needs all of eax, ebx, ecx and edx");
	else if (!earlier)
		block->dump.leaves[block->dump.count++] = line;
	else if (memcmp(earlier, &line, sizeof(line)) != 0 && digits(reader, GROUP_SUBLEAF))
		note_flaw(reader, block, "this CPU's leaf was given before, with other values");
}

/* A missing leaf reads as 0. But where a whole listing stops early, the rest is lost, and may have held the PMU. */
static bool has_lost_leaves(const struct block *block)
{
	static const u32 deciding[] = {1, 7, 0xa, 0x1a, 0x23, CPUID_EXTENDED + 1, CPUID_EXTENDED + 0x22};
	const struct sim_dump *dump = &block->dump;
	u32 subleaves = block->last_leaf == 0x23 ? dump_leaf(dump, 0, 0x23, 0).eax & 0xa : 0;

	if (!block->is_dense && !block->ends_broken)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(deciding); i++)
		if (deciding[i] > block->last_leaf && deciding[i] <= dump_last_leaf(dump, deciding[i]))
			return true;
	/* All of AMD's PMU is in the extended leaves. */
	return subleaves >> MIN(block->last_subleaf, 4) > 1 ||
	       (block->last_leaf < CPUID_EXTENDED &&
		(block->ends_broken || !strcmp(dump_identify(dump).sim_model, "amd")));
}

/* A heading starts a CPU, and so does a second leaf 0. A CPU that has lost its first lines is passed over. */
static bool next_block(struct reader *reader, struct block *block)
{
	*block = (struct block){0};
	for (; g_match_info_matches(reader->match); g_match_info_next(reader->match, NULL)) {
		bool is_heading = !digits(reader, GROUP_LEAF), has_start = dump_find(&block->dump, 0, 0, 0);
		bool is_start = is_heading || (!number(reader, GROUP_LEAF) && block->last_leaf);

		if (is_start && has_start)
			break;
		if (is_heading)
			*block = (struct block){0};
		else
			take_line(reader, block);
	}
	if (!dump_find(&block->dump, 0, 0, 0))
		return block->flaw;
	if (has_lost_leaves(block))
		note_flaw(reader, block, "the dump is cut short after this line, before leaves that describe the PMU");
	if (!dump_find(&block->dump, 0, 1, 0))
		note_flaw(reader, block, "this CPU has no leaf 1, which names the processor");
	return true;
}

static bool is_sound(const struct reader *reader, const struct block *block)
{
	unsigned line = 1;

	if (!block->flaw)
		return true;
	for (int at = 0; at < block->flaw_offset; at++)
		line += reader->text[at] == '\n';
	complain("%s:%u: %s", reader->name, line, block->flaw);
	return false;
}

static u64 core_type(const struct sim_dump *dump, unsigned type)
{
	u64 intel = dump_leaf(dump, type, 0x1a, 0).eax, amd = dump_leaf(dump, type, CPUID_EXTENDED + 0x26, 0).ebx >> 28;

	return amd << 32 | intel;
}

static bool add_type(const struct reader *reader, struct sim_dump *dump, const struct sim_dump *more)
{
	unsigned types = dump_type_count(dump);

	for (unsigned type = 0; type < types; type++)
		if (core_type(dump, type) == core_type(more, 0))
			return true;
	if (types == SIM_DUMP_TYPES) {
		complain("%s has more than %u types of core", reader->name, SIM_DUMP_TYPES);
		return false;
	}
	for (unsigned i = 0; i < more->count; i++) {
		dump->leaves[dump->count] = more->leaves[i];
		dump->leaves[dump->count++].type = types;
	}
	return true;
}

static bool read_blocks(struct reader *reader, bool every_type, struct sim_dump *dump)
{
	struct block block;

	if (!next_block(reader, &block)) {
		complain("%s is not the output of 'cpuid -r': %s", reader->name,
			 strstr(reader->text, "vendor_id")
				 ? "it is decoded, and the simulator needs the raw registers"
				 : "it has no line for leaf 0, as in \"0x00000000 0x00: eax=0x...\"");
		return false;
	}
	*dump = block.dump;
	if (!is_sound(reader, &block))
		return false;
	/* Another processor's dump may follow in the same text. */
	while (every_type && dump_is_hybrid(dump) && next_block(reader, &block)) {
		if (!is_sound(reader, &block))
			return false;
		if (dump_leaf(&block.dump, 0, 1, 0).eax != dump_leaf(dump, 0, 1, 0).eax)
			break;
		if (!add_type(reader, dump, &block.dump))
			return false;
	}
	return true;
}

bool cpuid_text_parse(const char *name, const char *text, bool every_type, struct sim_dump *dump)
{
	g_autoptr(GRegex) regex =
		g_regex_new(HEADING "|" LEAF, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	struct reader reader = {.name = name, .text = text};

	g_regex_match(regex, text, 0, &reader.match);

	bool good = read_blocks(&reader, every_type, dump);

	g_match_info_free(reader.match);
	return good;
}

bool cpuid_file_read(const char *path, bool every_type, struct sim_dump *dump)
{
	g_autofree char *text = read_text(strcmp(path, "-") != 0 ? path : "/dev/stdin", FILE_LIMIT);

	return text && cpuid_text_parse(path, text, every_type, dump);
}
