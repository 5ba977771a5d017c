/* Reads the guest's next instruction through its own page tables. QEMU's SVM gives none of its bytes. */
#pragma once

#include "sim/x86/hypervisor/vmcb.h"
#include "sim/x86/plugin/instruction.h"

bool in_64_bit_code(const struct vmcb *vmcb);
/* Copies from or to the guest's linear addresses, as far as they are mapped, and returns how far that was. */
size_t copy_linear(const struct vmcb *vmcb, u64 address, void *bytes, size_t size, bool store);
/* Returns where a linear address is in QEMU's memory, or all ones. */
u64 guest_physical(const struct vmcb *vmcb, u64 address);
u64 instruction_address(const struct vmcb *vmcb);
/* Its INSTRUCTION_MAX_SIZE bytes in place, or NULL if they are not all in one mapped page. */
const u8 *instruction_bytes(const struct vmcb *vmcb);
/* Those bytes in place or else in `room`, where any that are not mapped are 0. */
const u8 *fetch_bytes(const struct vmcb *vmcb, u8 room[INSTRUCTION_MAX_SIZE]);
struct instruction fetch_instruction(const struct vmcb *vmcb);
