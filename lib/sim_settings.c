#include "lib/sim_settings.h"

#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

#define MAX_COST 1000000

const struct sim_key_info sim_keys[SIM_KEY_COUNT] = {
	[SIM_KEY_VERSION] = {"version", 1, 6, "the version of the PMU's interface"},
	[SIM_KEY_COUNTERS] = {"counters", 1, 18, "the number of general counters"},
	[SIM_KEY_FIXED] = {"fixed", 0, 8, "the number of fixed counters"},
	[SIM_KEY_WIDTH] = {"width", 32, 64, "the width of a counter, in bits"},
	[SIM_KEY_RDPMC] = {"rdpmc", 1, MAX_COST, "the whole cost of RDPMC or a direct read of a counter, in ticks"},
	[SIM_KEY_RDMSR] = {"rdmsr", 1, MAX_COST, "the whole cost of RDMSR or any other read, in ticks"},
	[SIM_KEY_WRMSR] = {"wrmsr", 1, MAX_COST, "the whole cost of WRMSR or any other write, in ticks"},
	[SIM_KEY_APIC] = {"apic", 1, MAX_COST, "the whole cost of a local APIC access, in ticks"},
	[SIM_KEY_PMI] = {"pmi", 0, MAX_COST, "ticks added to the delivery of an overflow interrupt"},
	[SIM_KEY_SKID] = {"skid", 0, 100000, "instructions that retire between an overflow and its interrupt"},
	[SIM_KEY_NOISE] = {"noise", 0, ~0ULL, "a seed for the untidiness of real silicon; 0 is none"},
	[SIM_KEY_HIDE_EXITS] = {"hide-exits", 0, 1, "1 keeps the simulator's own time out of the guest's TSC"},
	[SIM_KEY_GUARD] = {"guard", 0, 1, "1 stops at a write to an MSR that a PMU test has no business with"},
	[SIM_KEY_LONG_MODE] = {"long-mode", 0, 1, "1 lets a 32-bit x86 model boot a 64-bit kernel"},
	[SIM_KEY_APIC_MODE] = {"apic-mode", 0, 4,
			       "local APIC at boot: 0 none, 1 off, 2 xAPIC, 3 x2APIC offered, 4 x2APIC on"},
	[SIM_KEY_SVM] = {"svm", 0, 1, "1 offers AMD's SVM, so that the guest can be a hypervisor"},
	[SIM_KEY_VMX] = {"vmx", 0, 1, "1 offers Intel's VMX, likewise"},
	[SIM_KEY_PEBS] = {"pebs", 0, 5, "the format of PEBS records; 0 is no PEBS"},
	[SIM_KEY_LBR] = {"lbr", 0, 2, "last branch records: 0 none, 1 legacy, 2 architectural or LbrExtV2"},
};

struct reader {
	struct sim_settings *settings;
	char *why;
	size_t why_size;
};

/* A KEY=VALUE word, in place. */
struct pair {
	const char *key, *value;
	int key_length, value_length;
};

PRINTF_LIKE(2, 3) static bool refuse(const struct reader *reader, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	format_list(reader->why, reader->why_size, pattern, arguments);
	va_end(arguments);
	return false;
}

static bool split(const struct reader *reader, const char *word, size_t length, struct pair *pair)
{
	size_t key_length = text_until(word, '=');

	if (key_length >= length)
		return refuse(reader, "'%.*s' is not KEY=N", (int)length, word);
	*pair = (struct pair){word, word + key_length + 1, (int)key_length, (int)(length - key_length - 1)};
	return true;
}

static bool has_key(const struct pair *pair, const char *key)
{
	return text_span_equal(pair->key, (size_t)pair->key_length, key);
}

static bool refuse_unknown(const struct reader *reader, const struct pair *pair)
{
	refuse(reader, "unknown key '%.*s'; the keys are", pair->key_length, pair->key);
	for (unsigned key = 0; key < SIM_KEY_COUNT; key++)
		format_append(reader->why, reader->why_size, "%s %s", key ? "," : "", sim_keys[key].name);
	return false;
}

static bool take_number(const struct reader *reader, const struct pair *pair)
{
	unsigned key = 0;
	u64 value;

	while (key < SIM_KEY_COUNT && !has_key(pair, sim_keys[key].name))
		key++;
	if (key == SIM_KEY_COUNT)
		return refuse_unknown(reader, pair);

	const struct sim_key_info *info = &sim_keys[key];

	if (reader->settings->given[key])
		return refuse(reader, "%s is set twice", info->name);
	if (!text_to_number(pair->value, (size_t)pair->value_length, &value) || value < info->min || value > info->max)
		return refuse(reader, "%s must be a number from %llu to %llu, not '%.*s'", info->name, info->min,
			      info->max, pair->value_length, pair->value);
	reader->settings->given[key] = true;
	reader->settings->value[key] = value;
	return true;
}

static bool take_name(const struct reader *reader, const struct pair *pair, char *name, size_t size)
{
	size_t length = (size_t)pair->value_length;

	if (name[0])
		return refuse(reader, "%.*s is set twice", pair->key_length, pair->key);
	if (length == 0 || length >= size)
		return refuse(reader, "unknown %.*s '%.*s'", pair->key_length, pair->key, pair->value_length,
			      pair->value);
	memcpy(name, pair->value, length);
	name[length] = '\0';
	return true;
}

static bool take_leaf(const struct reader *reader, const struct pair *pair)
{
	struct sim_dump *dump = &reader->settings->dump;
	const char *at = pair->value, *end = at + pair->value_length;
	u32 numbers[sizeof(struct sim_leaf) / sizeof(u32)];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		size_t length = at < end ? MIN(text_until(at, ','), (size_t)(end - at)) : 0;
		u64 number;

		if (!text_to_number(at, length, &number) || number >> 32)
			return refuse(reader, "cpuid takes seven numbers, not '%.*s'", pair->value_length, pair->value);
		numbers[i] = (u32)number;
		at += length + 1;
	}
	if (dump->count == ARRAY_SIZE(dump->leaves))
		return refuse(reader, "cpuid is given more than %u times", dump->count);
	memcpy(&dump->leaves[dump->count++], numbers, sizeof(numbers));
	return true;
}

static bool take_word(const struct reader *reader, const char *word, size_t length)
{
	struct sim_settings *settings = reader->settings;
	struct pair pair = {0};

	if (!split(reader, word, length, &pair))
		return false;
	if (has_key(&pair, "model"))
		return take_name(reader, &pair, settings->model, sizeof(settings->model));
	if (has_key(&pair, "fault"))
		return take_name(reader, &pair, settings->fault, sizeof(settings->fault));
	return has_key(&pair, "cpuid") ? take_leaf(reader, &pair) : take_number(reader, &pair);
}

bool sim_settings_parse_list(struct sim_settings *settings, const char *list, char *why, size_t why_size)
{
	const struct reader reader = {settings, why, why_size};

	for (;;) {
		size_t length = text_until(list, ',');
		struct pair pair = {0};

		if (!split(&reader, list, length, &pair) || !take_number(&reader, &pair))
			return false;
		if (!list[length])
			return true;
		list += length + 1;
	}
}

bool sim_settings_parse_line(struct sim_settings *settings, const char *line, const char *prefix, char *why,
			     size_t why_size)
{
	const struct reader reader = {settings, why, why_size};

	while (*line) {
		size_t length = text_until(line, ' ');
		const char *word = text_after(line, prefix);

		if (length && word && !take_word(&reader, word, length - text_length(prefix)))
			return false;
		line += MAX(length, 1);
	}
	return true;
}
