/* The kernel has this table too, since it compiles scripts that come to it as plain text. */
#include "lib/registers.h"

#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

enum home {
	ON_X86,
	ON_NETBURST,
	ON_POWER,
	ON_ARM64,
};

/* A number is named by the first row that fits. In a name, # is the register's index, which starts at `from`. */
static const struct block {
	const char *name;
	u32 first;
	u32 count : 6, stride : 20, from : 3, home : 3;
} blocks[] = {
	{"CESR", 0x11, 1, 1, 0, ON_X86},
	{"CTR#", 0x12, 2, 1, 0, ON_X86},
	{"MSR_BPU_COUNTER#", 0x300, 4, 1, 0, ON_NETBURST},
	{"MSR_MS_COUNTER#", 0x304, 4, 1, 0, ON_NETBURST},
	{"MSR_FLAME_COUNTER#", 0x308, 4, 1, 0, ON_NETBURST},
	{"MSR_IQ_COUNTER#", 0x30c, 6, 1, 0, ON_NETBURST},
	{"MSR_BPU_CCCR#", 0x360, 4, 1, 0, ON_NETBURST},
	{"MSR_MS_CCCR#", 0x364, 4, 1, 0, ON_NETBURST},
	{"MSR_FLAME_CCCR#", 0x368, 4, 1, 0, ON_NETBURST},
	{"MSR_IQ_CCCR#", 0x36c, 6, 1, 0, ON_NETBURST},
	{"MSR_BSU_ESCR#", 0x3a0, 2, 1, 0, ON_NETBURST},
	{"MSR_FSB_ESCR#", 0x3a2, 2, 1, 0, ON_NETBURST},
	{"MSR_PEBS_MATRIX_VERT", 0x3f2, 1, 1, 0, ON_NETBURST},
	{"MSR_CRU_ESCR#", 0x3b8, 2, 1, 0, ON_NETBURST},
	{"MSR_CRU_ESCR#", 0x3cc, 2, 1, 2, ON_NETBURST},
	{"IA32_PMC#", 0xc1, 10, 1, 0, ON_X86},
	{"IA32_PERFEVTSEL#", 0x186, 10, 1, 0, ON_X86},
	{"IA32_FIXED_CTR#", 0x309, 7, 1, 0, ON_X86},
	{"IA32_A_PMC#", 0x4c1, 10, 1, 0, ON_X86},
	{"IA32_PMC_GP#_CTR", 0x1900, 32, 4, 0, ON_X86},
	{"IA32_PMC_GP#_CFG_A", 0x1901, 32, 4, 0, ON_X86},
	{"IA32_PMC_FX#_CTR", 0x1980, 32, 4, 0, ON_X86},
	{"IA32_TIME_STAMP_COUNTER", 0x10, 1, 1, 0, ON_X86},
	{"IA32_APIC_BASE", 0x1b, 1, 1, 0, ON_X86},
	{"MSR_SMI_COUNT", 0x34, 1, 1, 0, ON_X86},
	{"IA32_MPERF", 0xe7, 1, 1, 0, ON_X86},
	{"IA32_APERF", 0xe8, 1, 1, 0, ON_X86},
	{"IA32_MISC_ENABLE", 0x1a0, 1, 1, 0, ON_X86},
	{"MSR_OFFCORE_RSP_#", 0x1a6, 2, 1, 0, ON_X86},
	{"MSR_LBR_SELECT", 0x1c8, 1, 1, 0, ON_X86},
	{"MSR_LASTBRANCH_TOS", 0x1c9, 1, 1, 0, ON_X86},
	{"IA32_DEBUGCTL", 0x1d9, 1, 1, 0, ON_X86},
	{"PERF_METRICS", 0x329, 1, 1, 0, ON_X86},
	{"IA32_PERF_CAPABILITIES", 0x345, 1, 1, 0, ON_X86},
	{"IA32_FIXED_CTR_CTRL", 0x38d, 1, 1, 0, ON_X86},
	{"IA32_PERF_GLOBAL_STATUS", 0x38e, 1, 1, 0, ON_X86},
	{"IA32_PERF_GLOBAL_CTRL", 0x38f, 1, 1, 0, ON_X86},
	{"IA32_PERF_GLOBAL_OVF_CTRL", 0x390, 1, 1, 0, ON_X86},
	{"IA32_PERF_GLOBAL_STATUS_RESET", 0x390, 1, 1, 0, ON_X86},
	{"IA32_PERF_GLOBAL_STATUS_SET", 0x391, 1, 1, 0, ON_X86},
	{"IA32_PERF_GLOBAL_INUSE", 0x392, 1, 1, 0, ON_X86},
	{"IA32_PEBS_ENABLE", 0x3f1, 1, 1, 0, ON_X86},
	{"MSR_PEBS_DATA_CFG", 0x3f2, 1, 1, 0, ON_X86},
	{"IA32_DS_AREA", 0x600, 1, 1, 0, ON_X86},
	{"IA32_X2APIC_LVT_PMI", 0x834, 1, 1, 0, ON_X86},
	{"IA32_LBR_CTL", 0x14ce, 1, 1, 0, ON_X86},
	{"IA32_LBR_DEPTH", 0x14cf, 1, 1, 0, ON_X86},
	{"PerfEvtSel#", 0xc0010000, 4, 1, 0, ON_X86},
	{"PerfCtr#", 0xc0010004, 4, 1, 0, ON_X86},
	{"PERF_CTL#", 0xc0010200, 16, 2, 0, ON_X86},
	{"PERF_CTR#", 0xc0010201, 16, 2, 0, ON_X86},
	{"PerfCntrGlobalStatus", 0xc0000300, 1, 1, 0, ON_X86},
	{"PerfCntrGlobalCtl", 0xc0000301, 1, 1, 0, ON_X86},
	{"PerfCntrGlobalStatusClr", 0xc0000302, 1, 1, 0, ON_X86},
	{"PerfCntrGlobalStatusSet", 0xc0000303, 1, 1, 0, ON_X86},
	{"IbsFetchCtl", 0xc0011030, 1, 1, 0, ON_X86},
	{"IbsOpCtl", 0xc0011033, 1, 1, 0, ON_X86},
	{"SIER#", 752, 2, 1, 2, ON_POWER},
	{"MMCR3", 754, 1, 1, 0, ON_POWER},
	{"UPMC#", 771, 8, 1, 1, ON_POWER},
	{"SIER", 784, 1, 1, 0, ON_POWER},
	{"MMCR2", 785, 1, 1, 0, ON_POWER},
	{"MMCRA", 786, 1, 1, 0, ON_POWER},
	{"PMC#", 787, 8, 1, 1, ON_POWER},
	{"MMCR0", 795, 1, 1, 0, ON_POWER},
	{"SIAR", 796, 1, 1, 0, ON_POWER},
	{"SDAR", 797, 1, 1, 0, ON_POWER},
	{"MMCR1", 798, 1, 1, 0, ON_POWER},
	{"PVR", 287, 1, 1, 0, ON_POWER},
	/* These are numbered as bits 20:5 of an mrs or an msr have them. */
	{"PMCR_EL0", 0xdce0, 1, 1, 0, ON_ARM64},
	{"PMCNTENSET_EL0", 0xdce1, 1, 1, 0, ON_ARM64},
	{"PMCNTENCLR_EL0", 0xdce2, 1, 1, 0, ON_ARM64},
	{"PMOVSCLR_EL0", 0xdce3, 1, 1, 0, ON_ARM64},
	{"PMSWINC_EL0", 0xdce4, 1, 1, 0, ON_ARM64},
	{"PMSELR_EL0", 0xdce5, 1, 1, 0, ON_ARM64},
	{"PMCEID#_EL0", 0xdce6, 2, 1, 0, ON_ARM64},
	{"PMCCNTR_EL0", 0xdce8, 1, 1, 0, ON_ARM64},
	{"PMXEVTYPER_EL0", 0xdce9, 1, 1, 0, ON_ARM64},
	{"PMXEVCNTR_EL0", 0xdcea, 1, 1, 0, ON_ARM64},
	/* An access by these numbers first writes the index to PMSELR_EL0. */
	{"PMXEVTYPER#_EL0", 0x1dce9, 32, 0x10000, 0, ON_ARM64},
	{"PMXEVCNTR#_EL0", 0x1dcea, 31, 0x10000, 0, ON_ARM64},
	{"PMUSERENR_EL0", 0xdcf0, 1, 1, 0, ON_ARM64},
	{"PMOVSSET_EL0", 0xdcf3, 1, 1, 0, ON_ARM64},
	{"PMINTENSET_EL1", 0xc4f1, 1, 1, 0, ON_ARM64},
	{"PMINTENCLR_EL1", 0xc4f2, 1, 1, 0, ON_ARM64},
	{"PMMIR_EL1", 0xc4f6, 1, 1, 0, ON_ARM64},
	{"PMICNTR_EL0", 0xdca0, 1, 1, 0, ON_ARM64},
	{"PMICFILTR_EL0", 0xdcb0, 1, 1, 0, ON_ARM64},
	{"PMEVCNTR#_EL0", 0xdf40, 31, 1, 0, ON_ARM64},
	{"PMEVTYPER#_EL0", 0xdf60, 31, 1, 0, ON_ARM64},
	{"PMCCFILTR_EL0", 0xdf7f, 1, 1, 0, ON_ARM64},
	{"ID_AA64DFR#_EL1", 0xc028, 2, 1, 0, ON_ARM64},
	{"ID_AA64PFR0_EL1", 0xc020, 1, 1, 0, ON_ARM64},
};

static bool is_on_arch(const struct block *block, const char *arch)
{
	static const char *const globs[] = {
		[ON_X86] = "[xi]*86*", [ON_NETBURST] = "[xi]*86*", [ON_POWER] = "ppc*", [ON_ARM64] = "arm64"};

	return text_matches(arch, globs[block->home]);
}

static void spell(const struct block *block, unsigned place, char name[REGISTER_NAME_SIZE])
{
	size_t mark = text_until(block->name, '#');

	format(name, REGISTER_NAME_SIZE, "%.*s", (int)mark, block->name);
	if (block->name[mark])
		format_append(name, REGISTER_NAME_SIZE, "%u%s", block->from + place, block->name + mark + 1);
}

bool register_at(unsigned index, const char *arch, struct named_register *found)
{
	for (const struct block *block = blocks; block < blocks + ARRAY_SIZE(blocks); index -= block++->count) {
		if (index < block->count) {
			spell(block, index, found->name);
			found->number = block->first + index * block->stride;
			found->is_on_arch = !arch || is_on_arch(block, arch);
			return true;
		}
	}
	return false;
}

bool register_by_name(const char *name, size_t length, u32 *number)
{
	char spelling[REGISTER_NAME_SIZE];

	for (const struct block *block = blocks; block < blocks + ARRAY_SIZE(blocks); block++) {
		size_t stem = text_until(block->name, '#');

		for (unsigned i = 0; i < block->count && stem <= length && !memcmp(name, block->name, stem); i++) {
			spell(block, i, spelling);
			*number = block->first + i * block->stride;
			if (text_span_equal(name, length, spelling))
				return true;
		}
	}
	return false;
}

bool register_by_number(const char *arch, const char *pmu, u64 number, char name[REGISTER_NAME_SIZE])
{
	for (const struct block *block = blocks; block < blocks + ARRAY_SIZE(blocks); block++) {
		u64 offset = number - block->first;

		if (offset < (u64)block->count * block->stride && !((u32)offset % block->stride) &&
		    is_on_arch(block, arch) && (block->home != ON_NETBURST || text_equal(pmu, "netburst"))) {
			spell(block, (u32)offset / block->stride, name);
			return true;
		}
	}
	return false;
}
