/* What a simulator is asked to be: the words `model=NAME`, `fault=NAME`, `cpuid=...` and the KEY=N pairs of --set. */
#pragma once

#include "lib/types.h"

enum sim_key {
	SIM_KEY_VERSION,
	SIM_KEY_COUNTERS,
	SIM_KEY_FIXED,
	SIM_KEY_WIDTH,
	SIM_KEY_RDPMC,
	SIM_KEY_RDMSR,
	SIM_KEY_WRMSR,
	SIM_KEY_APIC,
	SIM_KEY_PMI,
	SIM_KEY_SKID,
	SIM_KEY_NOISE,
	SIM_KEY_HIDE_EXITS,
	SIM_KEY_GUARD,
	SIM_KEY_LONG_MODE,
	SIM_KEY_APIC_MODE,
	SIM_KEY_SVM,
	SIM_KEY_VMX,
	SIM_KEY_PEBS,
	SIM_KEY_LBR,
	SIM_KEY_COUNT,
};

/* The range is the widest that any model takes; a model may refuse more. */
struct sim_key_info {
	const char *name;
	u64 min, max;
	const char *summary;
};

extern const struct sim_key_info sim_keys[SIM_KEY_COUNT];

/* The keys that every model takes; x86's take them all. The guard is one, since elsewhere there is no MSR to write. */
#define SIM_PORTABLE_KEYS                                                                                              \
	(BIT(SIM_KEY_RDPMC) | BIT(SIM_KEY_RDMSR) | BIT(SIM_KEY_WRMSR) | BIT(SIM_KEY_PMI) | BIT(SIM_KEY_SKID) |         \
	 BIT(SIM_KEY_NOISE) | BIT(SIM_KEY_GUARD))
#define SIM_ARM64_KEYS (SIM_PORTABLE_KEYS | BIT(SIM_KEY_VERSION) | BIT(SIM_KEY_COUNTERS))

struct sim_cpuid {
	u32 eax, ebx, ecx, edx;
};

/* One line of a real processor's CPUID dump, for one of its types of core, which count from 0. */
struct sim_leaf {
	u32 type, leaf, subleaf;
	struct sim_cpuid value;
};

/* The word that gives one: its seven numbers in order. */
#define SIM_LEAF_WORD "cpuid=%u,%#x,%u,%#x,%#x,%#x,%#x"
#define SIM_DUMP_TYPES 4

/* There is room for each type's lines that dump_keeps() takes. */
struct sim_dump {
	unsigned count; /* 0 without --cpuid */
	struct sim_leaf leaves[SIM_DUMP_TYPES * 24];
};

/* Start from all zeros. */
struct sim_settings {
	char model[32];
	char fault[48]; /* empty for none */
	bool given[SIM_KEY_COUNT];
	u64 value[SIM_KEY_COUNT];
	struct sim_dump dump;
};

/* Both return false, with the reason in `why`, at the first word that is unknown, repeated or out of range. */

/* The argument of --set: KEY=N,KEY=N. */
bool sim_settings_parse_list(struct sim_settings *settings, const char *list, char *why, size_t why_size);

/* A simulator's command line: words between spaces. Words that do not start with `prefix` are passed over. */
bool sim_settings_parse_line(struct sim_settings *settings, const char *line, const char *prefix, char *why,
			     size_t why_size);

static inline u64 sim_setting(const struct sim_settings *settings, enum sim_key key, u64 otherwise)
{
	return settings->given[key] ? settings->value[key] : otherwise;
}
