#include "sim/x86/plugin/instruction.h"

#define PREFIX_LOCK 0xf0
#define PREFIX_REPNE 0xf2
#define PREFIX_REP 0xf3

static bool is_prefix(u8 byte, bool rex)
{
	switch (byte) {
	case 0x26: /* segments */
	case 0x2e:
	case 0x36:
	case 0x3e:
	case 0x64:
	case 0x65:
	case 0x66: /* sizes */
	case 0x67:
	case PREFIX_LOCK:
	case PREFIX_REPNE:
	case PREFIX_REP:
		return true;
	default:
		return rex && (byte & 0xf0) == 0x40;
	}
}

static bool is_string(unsigned opcode)
{
	return (opcode >= 0x6c && opcode <= 0x6f) || (opcode >= 0xa4 && opcode <= 0xa7) ||
	       (opcode >= 0xaa && opcode <= 0xaf);
}

/* `extension` is the ModRM byte's middle field. */
static unsigned branch_kinds(unsigned opcode, unsigned extension)
{
	if ((opcode & ~0xfU) == 0x70 || (opcode & ~0xfU) == TWO_BYTE(0x80) || (opcode & ~3U) == 0xe0)
		return KIND_BRANCH | KIND_CONDITIONAL;

	switch (opcode) {
	case 0xc2: /* RET */
	case 0xc3:
	case 0xe8: /* CALL */
	case 0xe9: /* JMP */
	case 0xeb:
		return KIND_BRANCH;
	case 0x9a: /* far CALL */
	case 0xca: /* far RET */
	case 0xcb:
	case 0xcc: /* INT */
	case 0xcd:
	case OPCODE_IRET:
	case 0xea:	     /* far JMP */
	case TWO_BYTE(0x05): /* SYSCALL, SYSRET */
	case TWO_BYTE(0x07):
	case TWO_BYTE(0x34): /* SYSENTER, SYSEXIT */
	case TWO_BYTE(0x35):
		return KIND_BRANCH | KIND_FAR;
	case 0xff: /* indirect CALL and JMP */
		if (extension == 2 || extension == 4)
			return KIND_BRANCH;
		return extension == 3 || extension == 5 ? KIND_BRANCH | KIND_FAR : 0;
	default:
		return 0;
	}
}

static enum branch_type branch_type(unsigned kinds, unsigned opcode, unsigned extension)
{
	if (kinds & (KIND_CONDITIONAL | KIND_FAR))
		return kinds & KIND_FAR ? BRANCH_FAR : BRANCH_CONDITIONAL;
	if (opcode == 0xff)
		return extension == 2 ? BRANCH_INDIRECT_CALL : BRANCH_INDIRECT_JUMP;
	return opcode == 0xe8 ? BRANCH_CALL : opcode > 0xe8 ? BRANCH_JUMP : BRANCH_RETURN;
}

static bool is_flush(unsigned opcode, u8 modrm)
{
	return opcode == TWO_BYTE(0x09) || (opcode == TWO_BYTE(0xae) && (modrm >> 3 & 7) == 7 && modrm >> 6 != 3);
}

static bool is_trapped(unsigned opcode, u8 modrm, bool repeated)
{
	switch (opcode) {
	case 0xf4:			       /* HLT */
	case TWO_BYTE(0x30)... TWO_BYTE(0x33): /* WRMSR, RDTSC, RDMSR, RDPMC */
	case TWO_BYTE(0xa2):		       /* CPUID */
		return true;
	case 0x90: /* PAUSE */
		return repeated;
	case TWO_BYTE(0x01): /* VMRUN to INVLPGA */
		return (modrm & ~7U) == 0xd8;
	default:
		return false;
	}
}

struct instruction instruction_decode(const u8 *bytes, size_t size, bool rex)
{
	struct instruction result = {0};
	bool locked = false, repeated = false;
	unsigned at = 0;

	for (; at < size && is_prefix(bytes[at], rex); at++) {
		locked |= bytes[at] == PREFIX_LOCK;
		repeated |= bytes[at] == PREFIX_REP || bytes[at] == PREFIX_REPNE;
	}
	if (at == size || (bytes[at] == 0x0f && at + 1 == size))
		return result;

	result.opcode = bytes[at++];
	if (result.opcode == 0x0f)
		result.opcode = TWO_BYTE(bytes[at++]);

	u8 modrm = at < size ? bytes[at] : 0;

	result.kinds = branch_kinds(result.opcode, modrm >> 3 & 7);
	if (result.kinds)
		result.branch = branch_type(result.kinds, result.opcode, modrm >> 3 & 7);
	if (is_flush(result.opcode, modrm))
		result.kinds |= KIND_FLUSH;
	if (is_trapped(result.opcode, modrm, repeated))
		result.kinds |= KIND_TRAPPED;
	if (locked)
		result.kinds |= KIND_LOCKED;
	if (repeated && is_string(result.opcode))
		result.kinds |= KIND_REPEATED;
	return result;
}
