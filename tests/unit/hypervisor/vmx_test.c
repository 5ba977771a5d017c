/* VMX's decoder of operands, and the layout of its VMCS. */
#include "tests/unit/unit.h"

#include "sim/x86/hypervisor/vmx/operands.h"
#include "sim/x86/hypervisor/vmx/vmcs.h"
#include "sim/x86/plugin/instruction.h"

#define RIP 0x700000000ULL

/* Each register holds 0x1000 times one more than its number, and a high bit. */
static struct operands decode(const u8 *bytes, unsigned bits)
{
	u64 registers[16];

	for (unsigned i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = BIT(32) + 0x1000ULL * (i + 1);
	return operands_decode(bytes, bits, registers, RIP);
}

static void addresses_are_computed(void **state)
{
	static const struct {
		u64 address;
		u8 segment, size, bits, bytes[INSTRUCTION_MAX_SIZE];
	} cases[] = {
		{0x100005008, VMCS_SS, 6, 64, {0xf3, 0x0f, 0xc7, 0x74, 0x24, 0x08}},	 /* vmxon 8(%rsp) */
		{0x10000dff0, VMCS_DS, 6, 64, {0x66, 0x41, 0x0f, 0xc7, 0x75, 0xf0}},	 /* vmclear -16(%r13) */
		{0x500035000, VMCS_DS, 7, 64, {0x66, 0x42, 0x0f, 0x38, 0x80, 4, 0xa0}},	 /* invept (%rax,%r12,4) */
		{RIP + 8 + 0x100, VMCS_GS, 8, 64, {0x65, 0x0f, 0x79, 0x05, 0, 1, 0, 0}}, /* vmwrite %gs:256(%rip) */
		{0x100, VMCS_DS, 8, 64, {0x0f, 0x01, 0x3c, 0x25, 0, 1, 0, 0}},		 /* invlpg 256 */
		{0x1000, VMCS_DS, 4, 64, {0x67, 0x0f, 0x01, 0x38}},			 /* invlpg (%eax) */
		{0x100, VMCS_DS, 7, 32, {0x0f, 0x01, 0x3d, 0, 1, 0, 0}},		 /* invlpg 256 */
		{0xdfff, VMCS_SS, 4, 16, {0x0f, 0x01, 0x73, 0xff}},			 /* lmsw -1(%bp,%di) */
		{0x8001, VMCS_ES, 6, 16, {0x26, 0x0f, 0x01, 0x26, 0x01, 0x80}},		 /* smsw %es:0x8001 */
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct operands seen = decode(cases[i].bytes, cases[i].bits);

		assert_true(seen.in_memory);
		assert_int_equal(seen.address, cases[i].address);
		assert_int_equal(seen.segment, cases[i].segment);
		assert_int_equal(seen.size, cases[i].size);
	}
}

static void registers_are_named(void **state)
{
	static const struct {
		u16 opcode;
		u8 reg, rm, size, bytes[INSTRUCTION_MAX_SIZE];
	} cases[] = {
		{0x78, 9, 10, 4, {0x45, 0x0f, 0x78, 0xca}},	 /* vmread %r9, %r10 */
		{0x22, 8, 3, 4, {0x44, 0x0f, 0x22, 0xc3}},	 /* mov %rbx, %cr8 */
		{0x20, 4, 5, 3, {0x0f, 0x20, 0x25}},		 /* mov %cr4, %rbp, whose mode is ignored */
		{0x20, 0, 0, 5, {0x41, 0x2e, 0x0f, 0x20, 0xc0}}, /* REX counts only as the last prefix */
		{0x06, 0, 0, 2, {0x0f, 0x06, 0xff}},		 /* clts */
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct operands seen = decode(cases[i].bytes, 64);

		assert_false(seen.in_memory);
		assert_int_equal(seen.opcode, cases[i].opcode);
		assert_int_equal(seen.reg, cases[i].reg);
		assert_int_equal(seen.rm, cases[i].rm);
		assert_int_equal(seen.size, cases[i].size);
	}
}

/* The offsets are those of Linux's struct hv_enlightened_vmcs. */
static void fields_are_where_an_enlightened_host_puts_them(void **state)
{
	static const struct {
		u16 encoding, offset, size;
	} cases[] = {
		{0x080e, 0x8e, 2},  {0x0c0c, 0x14, 2},	{0x2004, 0x78, 8},  {0x200a, 0x150, 8}, {0x2010, 0x190, 8},
		{0x201a, 0x270, 8}, {0x2400, 0x2a8, 8}, {0x2806, 0x1b8, 8}, {0x2808, 0x388, 8}, {0x2810, 0x1d8, 8},
		{0x2c02, 0x20, 8},  {0x2c04, 0x3d0, 8}, {0x4000, 0x5c, 4},  {0x4004, 0x318, 4}, {0x400a, 0x180, 4},
		{0x400c, 0x60, 4},  {0x4010, 0x188, 4}, {0x4012, 0x31c, 4}, {0x4014, 0x18c, 4}, {0x401a, 0x328, 4},
		{0x401e, 0x64, 4},  {0x440e, 0x2cc, 4}, {0x4822, 0xd4, 4},  {0x4824, 0x310, 4}, {0x4826, 0x1f8, 4},
		{0x482a, 0x1fc, 4}, {0x4c00, 0x58, 4},	{0x6006, 0x218, 8}, {0x640a, 0x2f8, 8}, {0x6804, 0x230, 8},
		{0x6818, 0x120, 8}, {0x681a, 0x238, 8}, {0x681c, 0x300, 8}, {0x681e, 0x330, 8}, {0x6820, 0x308, 8},
		{0x6826, 0x1f0, 8}, {0x6c04, 0x38, 8},	{0x6c0e, 0x260, 8}, {0x6c12, 0x48, 8},	{0x6c14, 0x268, 8},
		{0x6c16, 0x50, 8},  {0x2011, 0x194, 4},
	};
	static struct vmcs vmcs;
	unsigned size;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ptr_equal(vmcs_field(&vmcs, cases[i].encoding, &size), (u8 *)&vmcs + cases[i].offset);
		assert_int_equal(size, cases[i].size);
	}
	assert_null(vmcs_field(&vmcs, 0x681f, &size)); /* only a 64-bit field has a high half */
	assert_null(vmcs_field(&vmcs, 0x0810, &size));
	assert_null(vmcs_field(&vmcs, BIT(32) | 0x681e, &size));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_are_computed),
		cmocka_unit_test(registers_are_named),
		cmocka_unit_test(fields_are_where_an_enlightened_host_puts_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
