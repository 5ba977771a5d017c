/*
 * A TCG plugin that counts what QEMU's instruction clock cannot. Branches are counted within the translated code, so a
 * loop makes no call. It also writes the shim's few lines to the file that its argument lines= names.
 */
#include <stdio.h>
#include <string.h>

/* Arm's common events are those of the first level, which has 64 KiB. */
#define CACHE_LINES 1024

#include "lib/text.h"
#include "sim/arm64/plugin/instruction.h"
#include "sim/plugin/microarchitecture.h"
#include "sim/plugin/qemu.h"

#define PAGE_SIZE 0x1000
#define VECTOR_SIZE 0x80
#define VECTORS_FROM_EL0 0x400
#define VECTORS_END 0x800
/* Changing the detail means translating all code again, so detail that nobody wants lingers for this many exits. */
#define DETAIL_LINGERS 2000

static u64 plugin_id;
static int level;
static char lines_path[4096];
static u8 *shim; /* where SHIM_BLOCK is in QEMU's memory */
static struct plugin_page placeholder;
static struct plugin_page *page = &placeholder;
static u64 tallies[TALLIES], scores_taken[TALLIES];
static void *scoreboard;
static u64 last_read;
static struct predictor predictor;
static struct cache cache;
static unsigned detail_left;
static bool resetting;

static void attach(void);

static struct qemu_score score_of(enum tally tally)
{
	return (struct qemu_score){scoreboard, tally * sizeof(u64)};
}

static void on_branch(unsigned cpu, void *address)
{
	(void)cpu;
	tallies[TALLY_MISPREDICTIONS] += predictor_misses(&predictor, (u32)(uintptr_t)address);
}

static void on_access(unsigned cpu, u32 kind, u64 address, void *data)
{
	(void)cpu, (void)kind, (void)data;
	tallies[TALLY_ACCESSES]++;
	tallies[TALLY_REFILLS] += cache_misses(&cache, address);
}

static void on_flush(unsigned cpu, void *data)
{
	(void)cpu, (void)data;
	cache.era++;
}

static void on_possible_vector(unsigned cpu, void *address)
{
	u64 offset = (uintptr_t)address - page->vectors;

	(void)cpu;
	if (offset < VECTORS_END)
		tallies[offset < VECTORS_FROM_EL0 ? TALLY_EXCEPTIONS_FROM_EL1 : TALLY_EXCEPTIONS_FROM_EL0]++;
}

static void on_read(unsigned cpu, void *place)
{
	(void)cpu;
	last_read = (uintptr_t)place;
}

static void pass_line_on(void)
{
	FILE *file = fopen(lines_path, "ae");

	if (file) {
		fprintf(file, "%.*s\n", (int)sizeof(page->line), page->line);
		fclose(file);
	}
	*page->line = '\0';
}

static void choose_detail(void)
{
	bool was_detailed = detail_left;

	if (page->wants_detail)
		detail_left = DETAIL_LINGERS;
	else if (detail_left)
		detail_left--;
	page->detailed = detail_left;
	if (was_detailed != page->detailed && !resetting) {
		resetting = true;
		qemu_plugin_reset(plugin_id, attach, NULL);
	}
}

static void on_hint(unsigned cpu, void *data)
{
	(void)cpu, (void)data;
	for (enum tally tally = 0; scoreboard && tally <= TALLY_YIELDS; tally++) {
		tallies[tally] = qemu_plugin_u64_sum(score_of(tally)) - scores_taken[tally];
		scores_taken[tally] += tallies[tally];
	}
	memcpy(page->tallies, tallies, sizeof(tallies));
	memset(tallies, 0, sizeof(tallies));
	page->read_offset = last_read % PAGE_SIZE;
	page->after_read = (u32)(last_read / PAGE_SIZE);
	last_read = 0;
	if (*page->line)
		pass_line_on();
	choose_detail();
}

static void call(struct qemu_instruction *instruction, void (*callback)(unsigned cpu, void *data), u64 data)
{
	qemu_plugin_register_vcpu_insn_exec_cb(instruction, callback, QEMU_CALLBACK_NO_REGISTERS,
					       (void *)(uintptr_t)data);
}

static u32 code_of(const struct qemu_instruction *instruction)
{
	u32 code;
	const void *returned = qemu_plugin_insn_data(instruction, &code, sizeof(code));

	if (level < 3)
		memcpy(&code, returned, sizeof(code));
	return code;
}

static void instrument(struct qemu_instruction *instruction, size_t following)
{
	u32 code = code_of(instruction);
	u64 address = qemu_plugin_insn_vaddr(instruction);
	enum tally tally = instruction_tally(code);

	if (tally != TALLIES && scoreboard)
		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(instruction, QEMU_INLINE_ADD, score_of(tally), 1);
	else if (tally != TALLIES)
		qemu_plugin_register_vcpu_insn_exec_inline(instruction, QEMU_INLINE_ADD, &tallies[tally], 1);
	if (following && instruction_read_may_trap(code))
		call(instruction, on_read, following * PAGE_SIZE + address % PAGE_SIZE);
	if (!detail_left)
		return;
	if (address % VECTOR_SIZE == 0)
		call(instruction, on_possible_vector, address);
	if (tally <= TALLY_INDIRECT_BRANCHES)
		call(instruction, on_branch, address);
	if (instruction_flushes(code))
		call(instruction, on_flush, 0);
	if (instruction_accesses_memory(code))
		qemu_plugin_register_vcpu_mem_cb(instruction, on_access, QEMU_CALLBACK_NO_REGISTERS,
						 QEMU_MEMORY_READ_WRITE, NULL);
}

/* The machine starts in the shim, and pauses there for a migration. So the first code at its address is the shim. */
static bool is_shims(const struct qemu_instruction *instruction)
{
	u64 address = qemu_plugin_insn_vaddr(instruction);

	if (address < SHIM_CODE || address >= SHIM_BLOCK + SHIM_BLOCK_SIZE)
		return false;

	u8 *block = (u8 *)qemu_plugin_insn_haddr(instruction) - (address - SHIM_BLOCK);

	if (!shim) {
		shim = block;
		page = (void *)(shim + (SHIM_PAGE - SHIM_BLOCK));
		page->arrivals++;
		page->detailed = false;
	}
	return block == shim;
}

static void on_translation(void *first, void *second)
{
	struct qemu_block *block = level >= 7 ? first : second;
	size_t count = qemu_plugin_tb_n_insns(block);
	bool in_shim = is_shims(qemu_plugin_tb_get_insn(block, 0));

	for (size_t i = 0; i < count; i++) {
		struct qemu_instruction *instruction = qemu_plugin_tb_get_insn(block, i);

		if (!in_shim)
			instrument(instruction, count - 1 - i);
		else if (instruction_is_hint(code_of(instruction), PLUGIN_HINT))
			call(instruction, on_hint, 0);
	}
}

static void attach(void)
{
	resetting = false;
	qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, on_translation, NULL);
}

int qemu_plugin_install(u64 id, const struct qemu_info *info, int argc, char **argv)
{
	const char *path = argc == 1 ? text_after(argv[0], "lines=") : NULL;

	if (!path)
		return 1;
	snprintf(lines_path, sizeof(lines_path), "%s", path);
	plugin_id = id;
	level = info->level;
	if (qemu_plugin_scoreboard_new)
		scoreboard = qemu_plugin_scoreboard_new(sizeof(tallies));
	attach();
	return 0;
}
