#include "host/script/links.h"

#include <string.h>

#include "host/script/assemble.h"
#include "host/script/resolve.h"
#include "host/script/tables.h"
#include "lib/format.h"

void write_entry(GString *module, const char *kind, u32 number, const char *key, const void *bytes, size_t size)
{
	g_string_append_printf(module, "%s %u %s %zu\n", kind, number, key, size);
	g_string_append_len(module, bytes, (gssize)size);
	g_string_append_c(module, '\n');
}

static bool link_event(GString *module, const struct script_text *text, u32 index, const char *spelling,
		       const struct processor *processor, struct script_mistake *mistake)
{
	struct resolutions resolutions;

	/* A script that has looked at the processor may never reach this event; if it does, the kernel refuses it. */
	if (!script_resolve(spelling, text->cpu_tested ? &(struct processor){0} : processor, &resolutions,
			    mistake->message, sizeof(mistake->message))) {
		mistake->offset = 0;
		return false;
	}
	for (const struct resolution *each = resolutions.of; each < resolutions.of + resolutions.count; each++) {
		g_autoptr(GPtrArray) keys = table_keys(each->table);

		for_each_string(key, keys)
			write_entry(module, "event", index, key, each->raw, strlen(each->raw));
	}
	return true;
}

/* The code must suit the architecture `needed`, unless the script rules that out. Else any one is enough. */
static bool link_code(GString *module, const struct script_text *text, u32 index, const char *assembly,
		      const char *needed, struct script_mistake *mistake)
{
	unsigned tried = 0, linked = 0;

	for (unsigned arch = 0; architectures[arch].name; arch++) {
		struct script_mistake later;
		struct machine_code code;
		bool is_needed = !g_strcmp0(architectures[arch].name, needed);

		if (!(text->arches & BIT(arch)))
			continue;
		if (script_assemble(assembly, &architectures[arch], &code, tried++ && !is_needed ? &later : mistake)) {
			write_entry(module, "code", index, architectures[arch].name, code.bytes, code.size);
			linked++;
		} else if (is_needed) {
			return false;
		} else if (code.endless) {
			break;
		}
	}
	return linked;
}

static bool suits_any_arch(const char *assembly)
{
	struct script_mistake unused;
	struct machine_code code = {0};

	for (const struct arch *arch = architectures; arch->name && !code.endless; arch++)
		if (script_assemble(assembly, arch, &code, &unused))
			return true;
	return false;
}

/* The `else` of a test for the target may be meant for a kernel that the medium does not carry. */
static bool may_be_for_another(const struct script_program *program, const struct script_text *text, const char *copy)
{
	const char *target = program->setting.arch;

	return target && !(text->arches & BIT(arch_find(target) - architectures)) &&
	       (text->need == NEED_EVENT || suits_any_arch(copy));
}

/* From a place in the copied text to the same place in the source, where an escape takes two bytes. */
static u32 source_offset(const struct script_program *program, const struct script_text *text, u32 offset)
{
	const struct script_hole *hole = &program->holes[text->first_hole], *no_hole = hole + text->hole_count;
	static char value[SCRIPT_MAX_BYTES];
	u32 at = text->offset;

	while (at < text->offset + text->length) {
		bool in_hole = hole < no_hole && hole->offset == at;
		size_t length = in_hole ? script_spell_choice(program, text, hole, value, SCRIPT_MAX_BYTES) : 1;

		if (offset < length)
			break;
		offset -= (u32)length;
		if (in_hole)
			at += hole++->length;
		else
			at += program->source[at] == '\\' && strchr("nt\"\\", program->source[at + 1]) ? 2 : 1;
	}
	return MIN(at, text->offset + text->length);
}

static void name_variant(const struct script_program *program, const struct script_text *text,
			 struct script_mistake *mistake)
{
	u32 stride = 1, named = 0;
	char value[40];

	for (u32 i = 0; i < text->hole_count; i++) {
		const struct script_hole *hole = &program->holes[text->first_hole + i];

		if (hole->source != HOLE_VARIABLE || hole->stride != stride || hole->count == 1)
			continue;
		stride *= hole->count;
		script_spell_choice(program, text, hole, value, sizeof(value));
		format_append(mistake->message, sizeof(mistake->message), "%s %.*s = %s", named++ ? "," : ", with",
			      hole->length - 2, program->source + hole->offset + 1, value);
	}
}

/* It holds until the next call. One that is too long is cut one byte past the limit. */
static const char *copy_of(const struct script_program *program, u32 index)
{
	static char copy[SCRIPT_MAX_BYTES + 2];

	script_copy_text(program, index, copy, sizeof(copy));
	return copy;
}

static void assemble_all(const struct script_program *program)
{
	for (unsigned arch = 0; architectures[arch].name; arch++) {
		g_autoptr(GPtrArray) texts = strings_new();

		for (u32 index = 0; index < program->text_count; index++)
			if (program->texts[index].need == NEED_CODE && program->texts[index].arches & BIT(arch))
				strings_add(texts, copy_of(program, index));
		script_assemble_together(texts, &architectures[arch]);
	}
}

bool write_links(GString *module, const struct script_program *program, const struct processor *processor,
		 struct script_mistake *mistake)
{
	assemble_all(program);
	for (u32 index = 0; index < program->text_count; index++) {
		const struct script_text *text = &program->texts[index];

		if (!text->need || !text->arches)
			continue;

		const char *copy = copy_of(program, index);

		if (strlen(copy) > SCRIPT_MAX_BYTES) {
			mistake->offset = text->offset;
			format(mistake->message, sizeof(mistake->message),
			       "with its variables this code is longer than the limit of %u KiB",
			       SCRIPT_MAX_BYTES / 1024);
			return false;
		}

		bool linked = text->need == NEED_EVENT
				      ? link_event(module, text, index, copy, processor, mistake)
				      : link_code(module, text, index, copy, program->setting.arch, mistake);

		if (!linked && !may_be_for_another(program, text, copy)) {
			mistake->offset = source_offset(program, text, mistake->offset);
			name_variant(program, text, mistake);
			return false;
		}
	}
	return true;
}
