/*
 * A TCG plugin that counts what QEMU's instruction clock cannot: branches, locked instructions, passes of REP and
 * misses. It adds them to a page of the hypervisor's, and on demand logs where branches went. One binary serves every
 * level of the interface from 1 to 7.
 */
#include <string.h>

#include "sim/plugin/microarchitecture.h"
#include "sim/plugin/qemu.h"
#include "sim/x86/plugin/instruction.h"
#include "sim/x86/plugin/shared.h"

#define MARKER_SIZE 10
#define SMALL_PAGE 4096
#define KIND_BITS 8
/* Changing what is watched means translating all code again, so a watch that nobody wants lingers this many entries. */
#define MISS_WATCH_LINGERS 5000
/* The watch of branches lingers for this many blocks, which cost about as much as translating again. */
#define BRANCH_WATCH_LINGERS 1000000
#define TYPE_BITS 3
/* A branch adds 1 to the tally, and a conditional one adds this as well. No run has so many instructions. */
#define ONE_CONDITIONAL BIT(32)

static u64 plugin_id;
static int level;
static struct plugin_page placeholder;
static struct plugin_page *page = &placeholder;
static uintptr_t hypervisor; /* where its memory is in QEMU's */
static u64 tally, tally_taken;
static struct qemu_score score; /* takes the tally's place from level 2 */
static struct predictor predictor;
static struct cache cache;
static struct branch_log *branch_log;
static unsigned miss_watch_left, branch_watch_left;
static bool logs_branches;
static bool resetting;

static void attach(void);

static u64 take_tally(void)
{
	u64 gain = (score.scoreboard ? qemu_plugin_u64_sum(score) : tally) - tally_taken;

	tally_taken += gain;
	return gain;
}

static void count_branches(void)
{
	u64 gain = take_tally();

	if (gain)
		page->repeating = 0;
	page->counts.branches += gain % ONE_CONDITIONAL;
	page->counts.conditional += gain / ONE_CONDITIONAL;
}

static void on_instruction(unsigned cpu, void *data)
{
	u64 address = (uintptr_t)data >> KIND_BITS;
	unsigned kinds = (u8)(uintptr_t)data;
	struct plugin_counts *counts = &page->counts;

	(void)cpu;
	if (!page->watching)
		return;
	if (kinds & KIND_BRANCH) {
		counts->far_transfers += (kinds & KIND_FAR) != 0;
		if (page->watching & WATCH_MISPREDICTS)
			counts->mispredicts += predictor_misses(&predictor, (u32)address);
	} else if (kinds & KIND_REPEATED) {
		count_branches();
		counts->repeats += page->repeating == address;
		page->repeating = address;
	} else if (kinds & KIND_FLUSH) {
		cache.era++;
	} else {
		counts->locked++;
	}
}

/* QEMU's SVM gives no next RIP. This runs before the instruction exits. */
static void on_trapped(unsigned cpu, void *size)
{
	(void)cpu;
	if (page->watching)
		page->trapped_size = (uintptr_t)size;
}

static void on_iret(unsigned cpu, void *data)
{
	(void)cpu, (void)data;
	page->irets += page->watching != 0;
}

static void on_access(unsigned cpu, u32 kind, u64 address, void *data)
{
	(void)cpu, (void)kind, (void)data;
	if (page->watching & WATCH_CACHE) {
		page->counts.data_accesses++;
		page->counts.cache_misses += cache_misses(&cache, address);
	}
}

/* The data holds the address, the size and the type. The address loses its top bits, which only repeat its sign. */
static void on_branch(unsigned cpu, void *data)
{
	u64 address = (u64)((intptr_t)data >> KIND_BITS);
	u8 size_and_type = (u8)(uintptr_t)data;

	(void)cpu;
	if (page->watching & WATCH_BRANCHES) {
		branch_log->pending = (struct branch){address, address + (size_and_type >> TYPE_BITS),
						      size_and_type & low_bits(TYPE_BITS)};
		branch_log->is_pending = true;
	}
}

/* A plugin is not told where a branch went, but every branch ends a block. */
static void on_block(unsigned cpu, void *address)
{
	(void)cpu;
	if (!(page->watching & WATCH_BRANCHES))
		branch_watch_left -= branch_watch_left > 0;
	else if (branch_arrives(branch_log, (uintptr_t)address))
		branch_log->taken[branch_log->count++ % BRANCHES_KEPT] = branch_log->pending;
}

static void translate_again(void)
{
	if (!resetting) {
		resetting = true;
		qemu_plugin_reset(plugin_id, attach, NULL);
	}
}

/* Watching for misses or blocks is slow, so code is translated with those callbacks only while they are wanted. */
static void on_entry(unsigned cpu, void *data)
{
	bool was_watching = miss_watch_left;

	(void)cpu, (void)data;
	take_tally();
	if (resetting)
		return;
	if (page->wanted & (WATCH_CACHE | WATCH_MISPREDICTS))
		miss_watch_left = MISS_WATCH_LINGERS;
	else if (miss_watch_left)
		miss_watch_left--;
	if (page->wanted & WATCH_BRANCHES)
		branch_watch_left = BRANCH_WATCH_LINGERS;
	if (was_watching != (miss_watch_left != 0) || logs_branches != (branch_watch_left != 0)) {
		logs_branches = branch_watch_left;
		translate_again();
	}
}

static void on_exit_from_guest(unsigned cpu, void *data)
{
	(void)cpu, (void)data;
	count_branches();
}

static void call(struct qemu_instruction *instruction, void (*callback)(unsigned cpu, void *data), u64 data)
{
	qemu_plugin_register_vcpu_insn_exec_cb(instruction, callback, QEMU_CALLBACK_NO_REGISTERS,
					       (void *)(uintptr_t)data);
}

static void add_to_tally(struct qemu_instruction *instruction, u64 amount)
{
	if (score.scoreboard)
		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(instruction, QEMU_INLINE_ADD, score, amount);
	else
		qemu_plugin_register_vcpu_insn_exec_inline(instruction, QEMU_INLINE_ADD, &tally, amount);
}

/*
 * QEMU 7.2 leaves a pointer to an instruction's memory callbacks set when that instruction ends a block, as VMRUN does,
 * and a reset frees them. Resets come in the hypervisor's code, so that code must have no such callback.
 */
static bool is_hypervisors(struct qemu_instruction *instruction)
{
	return (uintptr_t)qemu_plugin_insn_haddr(instruction) - hypervisor < HYPERVISOR_MAX_SIZE;
}

static void log_branches(struct qemu_instruction *instruction, struct instruction decoded, size_t size, bool first)
{
	u64 address = qemu_plugin_insn_vaddr(instruction);

	if (first)
		call(instruction, on_block, address);
	if (decoded.kinds & KIND_BRANCH)
		call(instruction, on_branch, address << KIND_BITS | size << TYPE_BITS | decoded.branch);
}

/*
 * From 9.2 until late in 2025, QEMU runs VMXON, VMCLEAR and VMPTRLD as a NOP that ends at the ModRM byte (its issue
 * 3172). So the opcode is replaced, in the guest's memory, by one that does raise #UD. The reset keeps this translation
 * from running.
 */
static void mend_vmx_pointer_opcode(struct qemu_instruction *instruction, const u8 *bytes, size_t size, u64 address)
{
	u8 modrm = bytes[size - 1];

	if (level < 4 || level > 5 || !page->watching || bytes[size - 2] != VMX_POINTER_OPCODE ||
	    (modrm >> 3 & 7) != 6 || modrm >> 6 == 3 || address % SMALL_PAGE + size - 2 >= SMALL_PAGE)
		return;
	((u8 *)qemu_plugin_insn_haddr(instruction))[size - 2] = VMX_POINTER_STAND_IN;
	translate_again();
}

/* The instruction is a MOVABS to RAX. */
static void follow_marker(struct qemu_instruction *instruction, const u8 *bytes, u64 address)
{
	u8 *here = qemu_plugin_insn_haddr(instruction);
	struct {
		u32 distance, number;
	} marker;

	memcpy(&marker, bytes + MARKER_SIZE - sizeof(marker), sizeof(marker));
	if (address % HYPERVISOR_MAX_SIZE + marker.distance >= HYPERVISOR_MAX_SIZE)
		return;
	if (marker.number == PLUGIN_ENTRY_MARKER && page == &placeholder) {
		page = (void *)(here + marker.distance);
		hypervisor = (uintptr_t)here - address % HYPERVISOR_MAX_SIZE;
	}
	if (!is_hypervisors(instruction))
		return;
	if (marker.number == PLUGIN_ENTRY_MARKER)
		call(instruction, on_entry, 0);
	if (marker.number == PLUGIN_EXIT_MARKER)
		call(instruction, on_exit_from_guest, 0);
	if (marker.number == PLUGIN_LOG_MARKER)
		branch_log = (void *)(here + marker.distance);
}

static void instrument(struct qemu_instruction *instruction, bool first)
{
	u8 buffer[INSTRUCTION_MAX_SIZE];
	size_t size = MIN(qemu_plugin_insn_size(instruction), sizeof(buffer));
	const u8 *returned = qemu_plugin_insn_data(instruction, buffer, size);
	const u8 *bytes = level >= 3 ? buffer : returned;
	u64 address = qemu_plugin_insn_vaddr(instruction);
	/* The bytes are one whole instruction, so 0x40 to 0x4f with more after them can only be REX. */
	struct instruction decoded = instruction_decode(bytes, size, true);
	unsigned kinds = decoded.kinds;

	if (decoded.opcode == TWO_BYTE(VMX_POINTER_OPCODE))
		mend_vmx_pointer_opcode(instruction, bytes, size, address);
	/* Of the hypervisor's code, only the self-test's probes ever run as a guest. */
	if (!page->watching && is_hypervisors(instruction))
		kinds = 0;
	if (kinds & KIND_BRANCH)
		add_to_tally(instruction, kinds & KIND_CONDITIONAL ? 1 + ONE_CONDITIONAL : 1);
	if (kinds && decoded.opcode == OPCODE_IRET)
		call(instruction, on_iret, 0);
	if (kinds & KIND_TRAPPED)
		call(instruction, on_trapped, size);
	else if (miss_watch_left ? kinds : kinds & ~(unsigned)(KIND_BRANCH | KIND_CONDITIONAL))
		call(instruction, on_instruction, address << KIND_BITS | kinds);
	if (miss_watch_left && !is_hypervisors(instruction))
		qemu_plugin_register_vcpu_mem_cb(instruction, on_access, QEMU_CALLBACK_NO_REGISTERS,
						 QEMU_MEMORY_READ_WRITE, NULL);
	if (logs_branches && !is_hypervisors(instruction))
		log_branches(instruction, decoded, size, first);
	if (size == MARKER_SIZE && bytes[0] == 0x48 && bytes[1] == 0xb8)
		follow_marker(instruction, bytes, address);
}

static void on_translation(void *first, void *second)
{
	struct qemu_block *block = level >= 7 ? first : second;
	size_t count = qemu_plugin_tb_n_insns(block);

	for (size_t i = 0; i < count; i++)
		instrument(qemu_plugin_tb_get_insn(block, i), i == 0);
}

static void attach(void)
{
	resetting = false;
	qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, on_translation, NULL);
}

int qemu_plugin_install(u64 id, const struct qemu_info *info, int argc, char **argv)
{
	(void)argc, (void)argv;
	plugin_id = id;
	level = info->level;
	if (qemu_plugin_scoreboard_new)
		score.scoreboard = qemu_plugin_scoreboard_new(sizeof(tally));
	attach();
	return 0;
}
