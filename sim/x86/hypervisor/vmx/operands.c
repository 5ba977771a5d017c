#include "sim/x86/hypervisor/vmx/operands.h"

#include "sim/x86/hypervisor/vmx/vmcs.h"
#include "sim/x86/hypervisor/world.h"
#include "sim/x86/plugin/instruction.h"

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8
#define NO_OVERRIDE VMCS_SEGMENTS

struct reader {
	const u8 *bytes;
	unsigned at, segment;
	u8 rex, prefix;
	bool other_operand_size, other_address_size;
};

static u8 next(struct reader *reader)
{
	return reader->at < INSTRUCTION_MAX_SIZE ? reader->bytes[reader->at++] : 0;
}

static u64 displacement(struct reader *reader, unsigned size)
{
	u64 value = 0;

	for (unsigned i = 0; i < size; i++)
		value |= (u64)next(reader) << 8 * i;
	return size && value >> (8 * size - 1) ? value | ~low_bits(8 * size) : value;
}

/* Returns the byte after them. */
static u8 read_prefixes(struct reader *reader, unsigned bits)
{
	for (;;) {
		u8 byte = next(reader);
		bool is_rex = bits == 64 && (byte & 0xf0) == 0x40;

		if ((byte & 0xe7) == 0x26)
			reader->segment = byte >> 3 & 3;
		else if (byte == 0x64 || byte == 0x65)
			reader->segment = VMCS_FS + (byte & 1U);
		else if (byte == 0x66)
			reader->other_operand_size = true;
		else if (byte == 0x67)
			reader->other_address_size = true;
		else if (byte == 0xf2 || byte == 0xf3)
			reader->prefix = byte;
		else if (!is_rex)
			return byte;
		reader->rex = is_rex ? byte : 0;
	}
}

static void address_16(struct reader *reader, const u64 *registers, struct operands *operands)
{
	static const u8 bases[] = {RBX, RBX, RBP, RBP, RSI, RDI, RBP, RBX};
	unsigned mode = operands->modrm >> 6, form = operands->modrm & 7;

	if (mode == 0 && form == 6) {
		operands->address = displacement(reader, 2);
		return;
	}
	operands->address = registers[bases[form]] + (form < 4 ? registers[RSI + form % 2] : 0);
	operands->address += displacement(reader, mode);
	if (bases[form] == RBP)
		operands->segment = VMCS_SS;
}

/* `origin` is that of an address with neither a base nor an index, less the instruction's size; or NULL for 0. */
static void address_32(struct reader *reader, const u64 *registers, const u64 *origin, struct operands *operands)
{
	unsigned mode = operands->modrm >> 6, base = operands->rm;
	bool has_sib = (base & 7) == RSP;

	if (has_sib) {
		u8 sib = next(reader);
		unsigned index = (sib >> 3 & 7U) + (reader->rex & REX_X ? 8 : 0);

		base = (base & 8) | (sib & 7);
		operands->address = index == RSP ? 0 : registers[index] << (sib >> 6);
	}
	if (mode == 0 && (base & 7) == RBP) {
		operands->address += displacement(reader, 4);
		operands->address += origin && !has_sib ? *origin + reader->at : 0;
		return;
	}
	operands->address += registers[base] + displacement(reader, mode == 2 ? 4 : mode);
	if (base == RSP || base == RBP)
		operands->segment = VMCS_SS;
}

static void read_modrm(struct reader *reader, unsigned bits, const u64 *registers, u64 rip, struct operands *operands)
{
	unsigned address_bits = !reader->other_address_size ? bits : bits == 32 ? 16 : 32;

	operands->modrm = next(reader);
	operands->reg = (u8)((operands->modrm >> 3 & 7) + (reader->rex & REX_R ? 8 : 0));
	operands->rm = (u8)((operands->modrm & 7) + (reader->rex & REX_B ? 8 : 0));
	/* A MOV to or from a control or debug register ignores the mode. */
	operands->in_memory = operands->modrm >> 6 != 3 && (operands->opcode & ~3U) != 0x20;
	if (!operands->in_memory)
		return;
	if (address_bits == 16)
		address_16(reader, registers, operands);
	else
		address_32(reader, registers, bits == 64 ? &rip : NULL, operands);
	operands->address &= low_bits(address_bits);
	if (reader->segment != NO_OVERRIDE)
		operands->segment = (u8)reader->segment;
}

struct operands operands_decode(const u8 *bytes, unsigned bits, const u64 registers[16], u64 rip)
{
	struct reader reader = {.bytes = bytes, .segment = NO_OVERRIDE};
	struct operands operands = {.segment = VMCS_DS};

	if (read_prefixes(&reader, bits) != 0x0f)
		return operands;
	operands.opcode = next(&reader);
	if (operands.opcode == 0x38)
		operands.opcode = 0x3800U | next(&reader);
	operands.prefix = reader.prefix ? reader.prefix : reader.other_operand_size ? 0x66 : 0;
	operands.operand_bytes = reader.rex & REX_W ? 8 : (bits == 16) != reader.other_operand_size ? 2 : 4;
	/* CLTS and INVD have no operands. */
	if (operands.opcode != 0x06 && operands.opcode != 0x08)
		read_modrm(&reader, bits, registers, rip, &operands);
	operands.size = reader.at;
	return operands;
}
