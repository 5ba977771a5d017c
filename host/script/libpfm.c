#include "host/script/libpfm.h"

#include <perfmon/pfmlib.h>
#include <stdlib.h>
#include <string.h>

#include "host/script/arm_events.h"
#include "host/script/tables.h"
#include "lib/script/event.h"

#define NO_RING "it counts in no ring; add :u or :k"
#define SECOND_REGISTER "it needs a second register, which count() and sample() do not set; use wrmsr()"

#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_CONTROLS (SELECT_USER | SELECT_KERNEL | BIT(20) | BIT(22))
#define ESCR_USER 0x5U
#define ESCR_KERNEL 0xaU

/* Without the variable, libpfm4 encodes only for the processor that it runs on. */
static bool start_libpfm(void)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	unsetenv("LIBPFM_FORCE_PMU");
	unsetenv("LIBPFM_DISABLED_PMUS");
	return pfm_initialize() == PFM_SUCCESS;
}

static bool describe_table(int id, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){.size = sizeof(*info)};
	return pfm_get_pmu_info((pfm_pmu_t)id, info) == PFM_SUCCESS && info->first_event >= 0 && table_find(info->name);
}

GPtrArray *libpfm_tables(void)
{
	static GPtrArray *tables;
	pfm_pmu_info_t info;

	if (tables)
		return tables;
	tables = strings_new();
	if (start_libpfm())
		for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
			if (describe_table(id, &info))
				strings_add(tables, info.name);
	strings_add(tables, ARM_EVENTS_TABLE);
	return tables;
}

static const char *ring_suffix(bool user, bool kernel)
{
	return user == kernel ? "" : user ? ":u" : ":k";
}

static const char *spell_raw(struct encoding *encoding, u64 code, bool user, bool kernel)
{
	snprintf(encoding->raw, sizeof(encoding->raw), "r%llx%s", code, ring_suffix(user, kernel));
	return user || kernel ? NULL : NO_RING;
}

/* With no event number, a code is only Linux's name for a fixed counter, or a slip in libpfm4's TOPDOWN masks. */
static const char *spell_intel(struct encoding *encoding, const char *name, u64 *code, bool user, bool kernel)
{
	if (*code == 0x300) {
		snprintf(encoding->raw, sizeof(encoding->raw), "ref-cycles%s", ring_suffix(user, kernel));
		*code = 0x13c;
		return NULL;
	}
	if (*code == 0x100 || (*code == 0x1c0 && !strcasestr(name, "PREC_DIST") && !strcasestr(name, ":ALL")))
		*code = 0xc0;
	if (!(*code & 0xff))
		return "libpfm4 gives it no event number, so no general counter can take it; write event=N,umask=N";
	return spell_raw(encoding, *code, user, kernel);
}

static u64 netburst_block(const char *name)
{
	static const struct {
		const char *event;
		u64 block;
	} ambiguous[] = {
		{"page_walk_type", 1}, {"load_port_replay", 3}, {"store_port_replay", 3},
		{"memory_cancel", 3},  {"resource_stall", 4},
	};

	for (size_t i = 0; i < ARRAY_SIZE(ambiguous); i++)
		if (!strncasecmp(name, ambiguous[i].event, strlen(ambiguous[i].event)))
			return ambiguous[i].block;
	return 0;
}

/* The SDM's replay tags: libpfm4 leaves out their bits of PEBS_ENABLE and PEBS_MATRIX_VERT, so all encode alike. */
static bool needs_replay_tag(const char *name)
{
	static const char *const tags[] = {"_MISS", "BR_MSP", "MOB_LD_REPLAY", "_RET"};

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (strcasestr(name, "replay_event") && strcasestr(name, tags[i]))
			return true;
	return false;
}

/* The SDM gives four bus events the select 3, though their ESCR is wired to 6. Nothing says which is right. */
static bool has_doubtful_select(const char *name)
{
	static const char *const events[] = {"b2b_cycles", "bnr", "snoop", "response"};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (!strncasecmp(name, events[i], strlen(events[i])))
			return true;
	return false;
}

static const char *encode_netburst(struct encoding *encoding, const char *name, u64 escr, u64 cccr)
{
	if (needs_replay_tag(name))
		return SECOND_REGISTER;
	if (has_doubtful_select(name))
		return "its CCCR select names an ESCR that does not have it";
	snprintf(encoding->raw, sizeof(encoding->raw), "escr=%#llx,cccr=%#llx%s",
		 escr & ~(u64)(ESCR_USER | ESCR_KERNEL), cccr | netburst_block(name),
		 ring_suffix(escr & ESCR_USER, escr & ESCR_KERNEL));
	return escr & (ESCR_USER | ESCR_KERNEL) ? NULL : NO_RING;
}

/* IA32_PERFEVTSELx, and the selectors of the P6 and of AMD, which have the same layout. */
static const char *encode_selector(struct encoding *encoding, const char *table, const char *name, u64 selector)
{
	u64 code = selector & ~SELECT_CONTROLS;
	bool user = selector & SELECT_USER, kernel = selector & SELECT_KERNEL;
	const char *obstacle = table_fits_pmu(table, "intel-arch") ? spell_intel(encoding, name, &code, user, kernel)
								   : spell_raw(encoding, code, user, kernel);

	encoding->common = table_common(table, code);
	return obstacle;
}

const char *libpfm_encode(const char *table, const char *name, struct encoding *encoding, bool *known)
{
	uint64_t codes[8] = {0};
	pfm_pmu_encode_arg_t result = {.size = sizeof(result), .codes = codes, .count = ARRAY_SIZE(codes)};
	g_autofree char *full_name = g_strdup_printf("%s::%s", table, name);

	if (!strcmp(table, ARM_EVENTS_TABLE))
		return arm_event_encode(name, encoding, known);
	libpfm_tables();

	int status = pfm_get_os_event_encoding(full_name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &result);

	*encoding = (struct encoding){0};
	*known = status != PFM_ERR_NOTFOUND;
	if (status != PFM_SUCCESS)
		return pfm_strerror(status);
	if (table_fits_pmu(table, "netburst"))
		return result.count > 2 ? SECOND_REGISTER : encode_netburst(encoding, name, codes[0], codes[1]);
	if (result.count > 1)
		return SECOND_REGISTER;
	if (script_pmu_has_selectors(table_find(table)->pmu))
		return encode_selector(encoding, table, name, codes[0]);
	/* POWER's code names the event alone, and has no bits for rings. */
	return spell_raw(encoding, codes[0], true, true);
}

static void each_name_of_event(int index, void (*visit)(const char *, const char *, void *), void *context)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = {.size = sizeof(mask)};

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS || mask.type != PFM_ATTR_UMASK)
			continue;

		g_autofree char *name = g_strdup_printf("%s:%s", event.name, mask.name);

		visit(name, mask.desc, context);
		has_masks = true;
	}
	if (!has_masks)
		visit(event.name, event.desc, context);
}

void libpfm_each_name(const char *table, void (*visit)(const char *name, const char *summary, void *), void *context)
{
	pfm_pmu_info_t info;

	if (!strcmp(table, ARM_EVENTS_TABLE))
		arm_event_each_name(visit, context);
	libpfm_tables();
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
		if (describe_table(id, &info) && !strcmp(info.name, table))
			for (int index = info.first_event; index >= 0; index = pfm_get_event_next(index))
				each_name_of_event(index, visit, context);
}
