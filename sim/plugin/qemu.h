/* The part of QEMU's plugin interface that is used here. Distributions do not ship its header. */
#pragma once

#include "lib/types.h"

#define QEMU_EXPORT __attribute__((visibility("default")))
#define QEMU_CALLBACK_NO_REGISTERS 0
#define QEMU_MEMORY_READ_WRITE 3
#define QEMU_INLINE_ADD 0

struct qemu_block;
struct qemu_instruction;

struct qemu_info {
	const char *target_name;
	int lowest_level, level;
};

extern QEMU_EXPORT int qemu_plugin_version;
QEMU_EXPORT int qemu_plugin_install(u64 id, const struct qemu_info *info, int argc, char **argv);

/*
 * Level 7 added the last argument of these two, which earlier levels do not read. It also changed what a translation's
 * callback gets from (id, block) to (block, data).
 */
void qemu_plugin_reset(u64 id, void (*done)(void), void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(u64 id, void (*translated)(void *first, void *second), void *data);

void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_instruction *instruction,
					    void (*executing)(unsigned cpu, void *data), int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_instruction *instruction,
				      void (*accessed)(unsigned cpu, u32 kind, u64 address, void *data), int flags,
				      int directions, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
u64 qemu_plugin_insn_vaddr(const struct qemu_instruction *instruction);
void *qemu_plugin_insn_haddr(const struct qemu_instruction *instruction);

/* From level 3 this fills the buffer. Before that it takes only the instruction, and returns its bytes. */
const void *qemu_plugin_insn_data(const struct qemu_instruction *instruction, void *buffer, size_t size);

/* An addition within the translated code, which is far cheaper than a callback. Level 1 adds to any word. */
void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_instruction *instruction, int operation, u64 *word,
						u64 amount) __attribute__((weak));

/* Later levels add to a word of a scoreboard, which has a copy for each CPU. */
struct qemu_score {
	void *scoreboard;
	size_t offset;
};

void qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(struct qemu_instruction *instruction, int operation,
							 struct qemu_score score, u64 amount) __attribute__((weak));
u64 qemu_plugin_u64_sum(struct qemu_score score) __attribute__((weak));

/* These are present from level 2 and from level 6. */
void *qemu_plugin_scoreboard_new(size_t size) __attribute__((weak));
void qemu_plugin_set_pc(u64 address) __attribute__((weak));
