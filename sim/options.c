#include "sim/options.h"

#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

#define PREFIX "sim."

bool sim_take_settings(struct sim_settings *settings, char *line, char *why, size_t why_size)
{
	bool accepted = sim_settings_parse_line(settings, line, PREFIX, why, why_size);

	for (char *word = line; *word;) {
		size_t length = text_until(word, ' ');

		length += word[length] == ' ';
		if (text_after(word, PREFIX))
			memmove(word, word + length, text_length(word + length) + 1);
		else
			word += length;
	}
	return accepted;
}

bool sim_accept_keys(const struct sim_settings *settings, u64 keys, char *why, size_t why_size)
{
	unsigned foreign = 0;

	while (foreign < SIM_KEY_COUNT && (!settings->given[foreign] || (keys & BIT(foreign))))
		foreign++;
	if (foreign == SIM_KEY_COUNT)
		return true;
	format(why, why_size, "there is no key '%s', only", sim_keys[foreign].name);
	for (unsigned key = 0; key < SIM_KEY_COUNT; key++)
		if (keys & BIT(key))
			format_append(why, why_size, "%s %s", keys & low_bits(key) ? "," : "", sim_keys[key].name);
	return false;
}
