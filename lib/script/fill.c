/* Spells values, and puts them in place of each {NAME} in a text. */
#include "lib/crc32.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/script/interpreter.h"
#include "lib/text.h"

#define MADE_TEXT_MAX 255

/* As format() does, these terminate the buffer, cut what does not fit, and return the length stored. */
static size_t fill(const struct script_run *run, const struct script_program *program, u32 index, char *buffer,
		   size_t size);

static size_t unescape(const char *from, const char *end, char *buffer, size_t size)
{
	size_t length = 0;

	while (from < end && length + 1 < size) {
		char c = *from++;

		if (c == '\\' && from < end && (*from == 'n' || *from == 't' || *from == '"' || *from == '\\')) {
			c = (char)(*from == 'n' ? '\n' : *from == 't' ? '\t' : *from);
			from++;
		}
		buffer[length++] = c;
	}
	buffer[length] = '\0';
	return length;
}

size_t script_spell_choice(const struct script_program *program, const struct script_text *code,
			   const struct script_hole *hole, char *buffer, size_t size)
{
	if (hole->source == HOLE_NUMBER)
		return format(buffer, size, "%u", hole->value);

	const struct script_choices *choices = &program->choices[hole->choices];
	u32 place = code->variant / hole->stride % hole->count;

	for (; place >= choices->count; choices = &program->choices[choices->next])
		place -= choices->count;
	if (hole->type == TYPE_TEXT)
		return fill(NULL, program, (u32)choices->first, buffer, size);
	return format(buffer, size, "%lld", (s64)(choices->first + place));
}

static size_t spell_workload(const struct script_run *run, u64 value, char *buffer, size_t size)
{
	size_t length = format(buffer, size, "%s", value & WORKLOAD_IS_USER ? "user(" : "");
	u32 operand = (u32)(value & low_bits(WORKLOAD_SIZE_BITS));

	if (value & WORKLOAD_IS_CODE)
		length += fill(NULL, run->program, operand, buffer + length, size - length);
	else
		length += format(buffer + length, size - length, "%s(%u)",
				 run->program->setting.workloads[bit_field(value, 61, WORKLOAD_SIZE_BITS)], operand);
	return length + format(buffer + length, size - length, "%s", value & WORKLOAD_IS_USER ? ")" : "");
}

size_t spell_value(const struct script_run *run, u64 value, enum value_type type, enum script_quantity quantity,
		   char *buffer, size_t size)
{
	if (type == TYPE_WORKLOAD)
		return spell_workload(run, value, buffer, size);
	if (type == TYPE_NUMBER)
		return format(buffer, size, quantity == QUANTITY_REGISTER ? "0x%llx" : "%lld", value);
	if (value < FIRST_FACT_TEXT)
		return fill(run, run->program, (u32)value, buffer, size);

	struct span text = text_of(run, value);

	return format(buffer, size, "%.*s", (int)text.length, text.start);
}

static size_t spell_hole(const struct script_run *run, const struct script_hole *hole, char *buffer, size_t size)
{
	u64 value = hole->value;

	if (hole->source == HOLE_VARIABLE)
		return spell_value(run, run->variables[value], hole->type, run->quantities[value], buffer, size);
	if (hole->source == HOLE_FACT)
		value = hole->type == TYPE_TEXT ? FIRST_FACT_TEXT + value : run->facts->number[value];
	return spell_value(run, value, hole->type, hole->source == HOLE_FACT ? QUANTITY_PLAIN : QUANTITY_REGISTER,
			   buffer, size);
}

/* Code takes the values of its variant. Any other text takes those of the run, if there is one. */
static size_t fill(const struct script_run *run, const struct script_program *program, u32 index, char *buffer,
		   size_t size)
{
	const struct script_text *text = &program->texts[index];
	const char *from = program->source + text->offset, *end = from + text->length;
	bool is_code = text->need == NEED_CODE;
	size_t length = 0;

	for (u32 i = 0; (run || is_code) && i < text->hole_count; i++) {
		const struct script_hole *hole = &program->holes[text->first_hole + i];

		length += unescape(from, program->source + hole->offset, buffer + length, size - length);
		length += is_code ? script_spell_choice(program, text, hole, buffer + length, size - length)
				  : spell_hole(run, hole, buffer + length, size - length);
		from = program->source + hole->offset + hole->length;
	}
	return length + unescape(from, end, buffer + length, size - length);
}

void script_copy_text(const struct script_program *program, u32 index, char *buffer, size_t size)
{
	fill(NULL, program, index, buffer, size);
}

/* Each text that is made is kept once, after a byte for its length. */
u32 make_text(struct script_run *run, u32 index)
{
	char text[MADE_TEXT_MAX + 1];
	size_t length = fill(run, run->program, index, text, sizeof(text));
	u16 *chain = &run->first_made[crc32_update(0, text, length) % MADE_CHAINS];

	if (!run->made_size)
		memset(run->first_made, 0, sizeof(run->first_made));
	for (u32 at = *chain; at; at = run->next_made[at])
		if (run->made[at - 1] == length && !memcmp(&run->made[at], text, length))
			return FIRST_MADE_TEXT + at - 1;

	u32 at = run->made_size + 1;

	if (at + length >= sizeof(run->made))
		return NO_TEXT;
	run->made[at - 1] = (u8)length;
	memcpy(&run->made[at], text, length);
	run->made_size = at + (u32)length;
	run->next_made[at] = *chain;
	*chain = (u16)at;
	return FIRST_MADE_TEXT + at - 1;
}

static u32 place_among(const struct script_program *program, u32 list, u64 value)
{
	u32 place = 0;

	for (; list != NO_CHOICES; list = program->choices[list].next) {
		if (value - program->choices[list].first < program->choices[list].count)
			return place + (u32)(value - program->choices[list].first);
		place += program->choices[list].count;
	}
	return place;
}

enum script_outcome choose_variant(const struct script_run *run, u32 *index, struct script_reply *reply)
{
	const struct script_program *program = run->program;
	const struct script_text *text = &program->texts[*index];

	for (u32 i = 0, stride = 1; i < text->hole_count; i++) {
		const struct script_hole *hole = &program->holes[text->first_hole + i];

		/* A variable that comes again has an earlier stride. */
		if (hole->source != HOLE_VARIABLE || hole->stride != stride)
			continue;

		u32 place = place_among(program, hole->choices, run->variables[hole->value]);

		if (place == hole->count)
			return script_decline(
				reply, SCRIPT_BROKEN,
				"this asm() was not assembled for %.*s = %lld, which could not be foreseen",
				hole->length - 2, program->source + hole->offset + 1, (s64)run->variables[hole->value]);
		*index += place * stride;
		stride *= hole->count;
	}
	return SCRIPT_DONE;
}
