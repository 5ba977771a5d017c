/* What an asm() needs of an x86 processor. The kernel itself uses no x87 or vector register. */
#include "harness/script/code.h"

#include "kernel/x86/cpu.h"
#include "kernel/x86/paging.h"
#include "lib/memory.h"

#define CPUID_1_EDX_FXSR BIT(24)
#define CPUID_1_EDX_SSE BIT(25)
#define CPUID_1_ECX_XSAVE BIT(26)
#define CPUID_1_ECX_AVX BIT(28)
#define CR0_MP_NE 0x22UL
#define CR4_OSXMMEXCPT (1UL << 10)
#define CR4_OSXSAVE (1UL << 18)
/* x87, SSE and AVX, and AVX-512's three parts. */
#define XCR0_VECTORS 0xe7U
#define XCR0_X87_SSE 0x3U

enum {
	SP = 4,
	BP,
	SI,
	DI,
	R14 = 14,
};

extern const u8 code_way_in[], code_way_out[], code_keeping_way_out[], code_ways_end[];

const u8 code_scratch_registers[CODE_SCRATCH_AREAS] = {R14, DI, SI, BP, SP};

/* XRSTOR gives each part that the header leaves out its first state, but takes MXCSR from here (SDM 1, 13.8.1). */
static const struct {
	u16 fcw, unused[11];
	u32 mxcsr;
	u8 zeros[548];
} first_state __attribute__((aligned(64))) = {.fcw = 0x37f, .mxcsr = 0x1f80};

/* CPUID exits a virtual machine, and a script's counters may be running, so it is asked only once. */
static struct {
	unsigned long cr4;
	u32 xcr0;
	bool known;
	bool beyond_sse; /* some code may have had an instruction that reaches what only XRSTOR resets */
} wanted;

static void find_vectors(void)
{
	struct cpuid features = cpuid(1, 0);

	wanted.xcr0 = features.ecx & CPUID_1_ECX_XSAVE ? cpuid(0xd, 0).eax & XCR0_VECTORS : 0;
	if (!(features.ecx & CPUID_1_ECX_AVX))
		wanted.xcr0 &= XCR0_X87_SSE;
	wanted.cr4 = (features.edx & CPUID_1_EDX_FXSR ? CR4_OSFXSR : 0) |
		     (features.edx & CPUID_1_EDX_SSE ? CR4_OSXMMEXCPT : 0) | (wanted.xcr0 ? CR4_OSXSAVE : 0);
	wanted.known = true;
}

void code_reset_vectors(void)
{
	if (!wanted.known)
		find_vectors();
	if ((cr0_read() & (CR0_MP_NE | (CR0_EM | CR0_TS))) != CR0_MP_NE)
		cr0_write((cr0_read() & ~(CR0_EM | CR0_TS)) | CR0_MP_NE);
	if (wanted.cr4 && wanted.cr4 & ~cr4_read())
		cr4_write(cr4_read() | wanted.cr4);
	/* A KVM that runs ring 0 in its emulator dies at XGETBV or XRSTOR, so plain code is spared them. */
	if (wanted.xcr0 && wanted.beyond_sse) {
		u32 xcr0;

		__asm__ volatile("xgetbv" : "=a"(xcr0) : "c"(0) : "edx");
		if (wanted.xcr0 & ~xcr0)
			__asm__ volatile("xsetbv" : : "a"(wanted.xcr0), "c"(0), "d"(0));
		__asm__ volatile("xrstor %0" : : "m"(first_state), "a"(wanted.xcr0), "d"(0));
	} else if (wanted.cr4) {
		__asm__ volatile("fxrstor %0" : : "m"(first_state));
	} else {
		/* FNINIT leaves the registers' bits, which MMX would see. */
		__asm__ volatile("fninit; .rept 8; fldz; .endr; fninit");
	}
}

void code_protect(u8 *start, size_t size)
{
	paging_forbid_stores(start, size);
}

/* Looks for what could be a VEX or EVEX prefix, or XGETBV, XSETBV or an instruction of XSAVE's family. */
static bool may_go_beyond_sse(const u8 *code, size_t size)
{
	for (const u8 *byte = code; byte < code + size; byte++)
		if (*byte == 0xc4 || *byte == 0xc5 || *byte == 0x62 ||
		    (*byte == 0x0f && (byte[1] == 0x01 || (byte[1] == 0xae && byte[2] < 0xc0) || byte[1] == 0xc7)))
			return true;
	return false;
}

struct code_bytes code_wrap(u8 *code, size_t size, bool user, bool keeps_registers)
{
	const u8 *way_out = keeps_registers ? code_keeping_way_out : code_way_out;
	size_t before = (size_t)(code_way_out - code_way_in);
	size_t after = (size_t)((keeps_registers ? code_ways_end : code_keeping_way_out) - way_out);

	(void)user;
	wanted.beyond_sse = wanted.beyond_sse || may_go_beyond_sse(code, size);
	memcpy(code - before, code_way_in, before);
	memcpy(code + size, way_out, after);
	return (struct code_bytes){code - before, before + size + after};
}
