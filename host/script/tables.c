#include "host/script/tables.h"

#include <string.h>

#include "lib/script/module.h"
#include "lib/text.h"

/* The model numbers are those by which libpfm4 itself chooses a table, and others with the same core. */
static const struct table tables[] = {
	{"ix86arch", "intel-arch", "*"},
	{"coreduo", "intel-arch", "06_0E"},
	{"core", "intel-arch", "06_0F 06_16 06_17 06_1D"},
	{"atom", "intel-arch", "06_1C 06_26 06_27 06_35 06_36"},
	{"nhm", "intel-arch", "06_1A 06_1E 06_1F"},
	{"nhm_ex", "intel-arch", "06_2E"},
	{"wsm", "intel-arch", "06_25 06_2F"},
	{"wsm_dp", "intel-arch", "06_2C 06_2F"},
	{"snb", "intel-arch", "06_2A"},
	{"snb_ep", "intel-arch", "06_2D"},
	{"ivb", "intel-arch", "06_3A"},
	{"ivb_ep", "intel-arch", "06_3E"},
	{"hsw", "intel-arch", "06_3C 06_45 06_46"},
	{"hsw_ep", "intel-arch", "06_3F"},
	{"bdw", "intel-arch", "06_3D 06_47"},
	{"bdw_ep", "intel-arch", "06_4F 06_56"},
	{"skl", "intel-arch", "06_4E 06_5E 06_8E 06_9E 06_A5 06_A6"},
	{"skx", "intel-arch", "06_55"},
	{"clx", "intel-arch", "06_55"},
	{"icl", "intel-arch", "06_7D 06_7E 06_8C 06_8D 06_9D 06_A7"},
	{"icx", "intel-arch", "06_6A 06_6C"},
	{"spr", "intel-arch", "06_8F 06_CF"},
	{"emr", "intel-arch", "06_CF"},
	{"gnr", "intel-arch", "06_AD 06_AE"},
	{"slm", "intel-arch", "06_37 06_4A 06_4C 06_4D 06_5A"},
	{"glm", "intel-arch", "06_5C 06_5F"},
	{"tmt", "intel-arch", "06_86 06_96 06_9C"},
	{"knl", "intel-arch", "06_57"},
	{"knm", "intel-arch", "06_85"},
	{"ppro", "p6", "06_01"},
	{"pii", "p6", "06_0[3-6]"},
	{"p6", "p6", "06_0[7-9AB]"},
	{"pm", "p6-mobile", "*"},
	{"netburst", "netburst", "0F_0[0-2]"},
	{"netburst_p", "netburst", "0F_0[3-6]"},
	{"amd64", "amd", "*"},
	{"amd64_k7", "amd", "06_*"},
	{"amd64_k8_*", "amd", "0F_*"},
	{"amd64_fam10h_barcelona", "amd", "10_0[0-3]"},
	{"amd64_fam10h_shanghai", "amd", "10_0[4-6]"},
	{"amd64_fam10h_istanbul", "amd", "10_0[89A]"},
	{"amd64_fam11h_*", "amd", "11_*"},
	{"amd64_fam12h_*", "amd", "12_*"},
	{"amd64_fam14h_*", "amd", "14_*"},
	{"amd64_fam15h_interlagos", "amd", "15_*"},
	{"amd64_fam16h", "amd", "16_*"},
	{"amd64_fam17h_zen1", "amd", "17_[0-2]? 18_*"}, /* family 18h is Hygon's */
	{"amd64_fam17h_zen2", "amd", "17_[3-9A-F]?"},
	{"amd64_fam19h_zen3", "amd", "19_[02-5]?"},
	{"amd64_fam19h_zen4", "amd", "19_[16-9A-F]?"},
	{"amd64_fam1ah_zen5", "amd", "1A_*"},
	{"power4", "power4", "*"},
	{"ppc970*", "ppc970", "*"},
	{"power5", "power5", "*"},
	{"power5p", "power5+", "*"},
	{"power6", "power6", "*"},
	{"power7", "power7", "*"},
	{"power8", "power8", "*"},
	{"power9", "power9", "*"},
	{"power10", "power10", "*"},
	{"armv8", "arm-pmuv3", "*"},
};

const struct table *table_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (text_matches(name, tables[i].name))
			return &tables[i];
	return NULL;
}

GPtrArray *table_keys(const char *name)
{
	const struct table *table = table_find(name);
	g_autoptr(GPtrArray) models = strings_split(table->models, " ");
	GPtrArray *keys = strings_new();

	for_each_string(model, models)
		strings_addf(keys, "%s:%s", table->pmu, model);
	return keys;
}

bool table_fits_pmu(const char *name, const char *pmu)
{
	const struct table *table = table_find(name);

	return table && (!pmu || !strcmp(table->pmu, pmu));
}

bool table_fits_cpu(const char *name, const char *pmu, u64 family, u64 model)
{
	g_autoptr(GPtrArray) keys = table_keys(name);

	for_each_string(key, keys)
		if (script_key_fits(key, pmu, family, model))
			return true;
	return false;
}

const char *table_common(const char *table, u64 code)
{
	/* Intel's architectural events, and the four that AMD has kept since the K7. */
	static const u16 intel[] = {0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5};
	static const u16 amd[] = {0x0076, 0x00c0, 0x00c2, 0x00c3};
	/* Edge, invert and the counter mask work alike on all of them. */
	u64 event = code & ~(BIT(18) | BIT(23) | 0xff000000);

	for (size_t i = 0; i < ARRAY_SIZE(intel); i++)
		if (event == intel[i] && table_fits_pmu(table, "intel-arch"))
			return "ix86arch";
	for (size_t i = 0; i < ARRAY_SIZE(amd); i++)
		if (event == amd[i] && table_fits_pmu(table, "amd"))
			return "amd64";
	return NULL;
}
