/* Which processors each of libpfm4's tables describes, so that an event never counts where its code means another. */
#include "lib/script/event.h"
#include "lib/text.h"

#define INTEL(name, ...)                                                                                               \
	{                                                                                                              \
		name, "intel-arch", 6, 0, 0,                                                                           \
		{                                                                                                      \
			__VA_ARGS__                                                                                    \
		}                                                                                                      \
	}
#define AMD(name, family, first, last)                                                                                 \
	{                                                                                                              \
		name, "amd", family, first, last,                                                                      \
		{                                                                                                      \
			0                                                                                              \
		}                                                                                                      \
	}
#define ANY(name, pmu)                                                                                                 \
	{                                                                                                              \
		name, pmu, 0, 0, 0,                                                                                    \
		{                                                                                                      \
			0                                                                                              \
		}                                                                                                      \
	}

const char *const script_pmu_names[] = {
	"intel-arch", "amd",	 "p5",	   "cyrix",   "winchip",   "p6",      "p6-mobile",
	"netburst",   "zhaoxin", "power4", "ppc970",  "power5",	   "power5+", "power6",
	"power7",     "power8",	 "power9", "power10", "arm-pmuv3", "none",    NULL,
};

/* The model numbers are those by which libpfm4 itself chooses a table, and others with the same core. */
static const struct table {
	const char *name; /* a glob */
	const char *pmu;
	u8 family; /* 0: every processor with this PMU */
	u8 first_model, last_model;
	u8 models[8];
} tables[] = {
	ANY("ix86arch", "intel-arch"),
	INTEL("coreduo", 14),
	INTEL("core", 15, 22, 23, 29),
	INTEL("atom", 28, 38, 39, 53, 54),
	INTEL("nhm", 26, 30, 31),
	INTEL("nhm_ex", 46),
	INTEL("wsm", 37, 47),
	INTEL("wsm_dp", 44, 47),
	INTEL("snb", 42),
	INTEL("snb_ep", 45),
	INTEL("ivb", 58),
	INTEL("ivb_ep", 62),
	INTEL("hsw", 60, 69, 70),
	INTEL("hsw_ep", 63),
	INTEL("bdw", 61, 71),
	INTEL("bdw_ep", 79, 86),
	INTEL("skl", 78, 94, 142, 158, 165, 166),
	INTEL("skx", 85),
	INTEL("clx", 85),
	INTEL("icl", 125, 126, 140, 141, 157, 167),
	INTEL("icx", 106, 108),
	INTEL("spr", 143, 207),
	INTEL("emr", 207),
	INTEL("gnr", 173, 174),
	INTEL("slm", 55, 74, 76, 77, 90),
	INTEL("glm", 92, 95),
	INTEL("tmt", 134, 150, 156),
	INTEL("knl", 87),
	INTEL("knm", 133),
	{"ppro", "p6", 6, 1, 1, {0}},
	{"pii", "p6", 6, 3, 6, {0}},
	{"p6", "p6", 6, 7, 11, {0}},
	ANY("pm", "p6-mobile"),
	{"netburst", "netburst", 15, 0, 2, {0}},
	{"netburst_p", "netburst", 15, 3, 6, {0}},
	ANY("amd64", "amd"),
	AMD("amd64_k7", 6, 0, 0xff),
	AMD("amd64_k8_*", 0xf, 0, 0xff),
	AMD("amd64_fam10h_barcelona", 0x10, 0, 3),
	AMD("amd64_fam10h_shanghai", 0x10, 4, 6),
	AMD("amd64_fam10h_istanbul", 0x10, 8, 10),
	AMD("amd64_fam11h_*", 0x11, 0, 0xff),
	AMD("amd64_fam12h_*", 0x12, 0, 0xff),
	AMD("amd64_fam14h_*", 0x14, 0, 0xff),
	AMD("amd64_fam15h_interlagos", 0x15, 0, 0xff),
	AMD("amd64_fam16h", 0x16, 0, 0xff),
	AMD("amd64_fam17h_zen1", 0x17, 0, 0x2f),
	AMD("amd64_fam17h_zen1", 0x18, 0, 0xff), /* Hygon */
	AMD("amd64_fam17h_zen2", 0x17, 0x30, 0xff),
	AMD("amd64_fam19h_zen3", 0x19, 0, 0xf),
	AMD("amd64_fam19h_zen3", 0x19, 0x20, 0x5f),
	AMD("amd64_fam19h_zen4", 0x19, 0x10, 0x1f),
	AMD("amd64_fam19h_zen4", 0x19, 0x60, 0xff),
	AMD("amd64_fam1ah_zen5", 0x1a, 0, 0xff),
	ANY("power4", "power4"),
	ANY("ppc970*", "ppc970"),
	ANY("power5", "power5"),
	ANY("power5p", "power5+"),
	ANY("power6", "power6"),
	ANY("power7", "power7"),
	ANY("power8", "power8"),
	ANY("power9", "power9"),
	ANY("power10", "power10"),
	ANY("armv8", "arm-pmuv3"),
};

static bool describes(const struct table *table, const char *name, const char *pmu)
{
	return glob_match(table->name, text_length(table->name), name) && (!pmu || text_equal(table->pmu, pmu));
}

static bool has_model(const struct table *table, u64 model)
{
	for (size_t i = 0; i < ARRAY_SIZE(table->models) && table->models[i]; i++)
		if (table->models[i] == model)
			return true;
	return table->last_model && model >= table->first_model && model <= table->last_model;
}

bool script_table_fits_pmu(const char *table, const char *pmu)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (describes(&tables[i], table, pmu))
			return true;
	return false;
}

bool script_table_fits_cpu(const char *table, const char *pmu, u64 family, u64 model)
{
	for (const struct table *row = tables; row < tables + ARRAY_SIZE(tables); row++)
		if (describes(row, table, pmu) && (!row->family || (row->family == family && has_model(row, model))))
			return true;
	return false;
}

const char *script_common_table(const char *table, u64 code)
{
	/* Intel's architectural events, and the four that AMD has kept since the K7. */
	static const u16 intel[] = {0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5};
	static const u16 amd[] = {0x0076, 0x00c0, 0x00c2, 0x00c3};
	/* Edge, invert and the counter mask work alike on all of them. */
	u64 event = code & ~(BIT(18) | BIT(23) | 0xff000000);

	for (size_t i = 0; i < ARRAY_SIZE(intel); i++)
		if (event == intel[i] && script_table_fits_pmu(table, "intel-arch"))
			return "ix86arch";
	for (size_t i = 0; i < ARRAY_SIZE(amd); i++)
		if (event == amd[i] && script_table_fits_pmu(table, "amd"))
			return "amd64";
	return NULL;
}
