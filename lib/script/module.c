#include "lib/script/module.h"

#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

#define FIELD_MAX 40

struct entry {
	char kind[FIELD_MAX], key[FIELD_MAX];
	u64 number, size;
	const u8 *bytes;
};

static bool read_field(struct script_module *module, char *field, u8 stop)
{
	for (size_t length = 0; length < FIELD_MAX && module->at < module->size; length++) {
		u8 byte = module->data[module->at++];

		field[length] = (char)(byte == stop ? 0 : byte);
		if (byte == stop)
			return true;
	}
	return false;
}

static bool read_number(struct script_module *module, u64 *number, u8 stop)
{
	char field[FIELD_MAX];

	return read_field(module, field, stop) && text_to_number(field, text_length(field), number);
}

static bool read_entry(struct script_module *module, struct entry *entry)
{
	if (!read_field(module, entry->kind, ' ') || !read_number(module, &entry->number, ' ') ||
	    !read_field(module, entry->key, ' ') || !read_number(module, &entry->size, '\n') ||
	    entry->size >= module->size - module->at)
		return false;
	entry->bytes = module->data + module->at;
	module->at += (size_t)entry->size;
	return module->data[module->at++] == '\n';
}

static bool is_link(const struct entry *entry)
{
	return text_equal(entry->kind, "code") || text_equal(entry->kind, "event");
}

static bool read_file(struct script_module *module, const struct entry *name, struct script_file *file)
{
	struct entry entry;

	if (!text_equal(name->kind, "name") || !read_entry(module, &entry) || !text_equal(entry.kind, "text"))
		return false;
	format(file->name, sizeof(file->name), "%.*s", (int)MIN(name->size, sizeof(file->name)),
	       (const char *)name->bytes);
	file->text = entry.bytes;
	file->size = (size_t)entry.size;
	file->links = *module;
	for (struct script_module ahead = *module; read_entry(&ahead, &entry); *module = ahead)
		if (!is_link(&entry))
			return true;
	return false;
}

bool script_module_next(struct script_module *module, struct script_file *file)
{
	const size_t mark = sizeof(SCRIPT_MODULE_MARK) - 1;
	struct entry entry;

	if (module->size < mark || memcmp(module->data, SCRIPT_MODULE_MARK, mark) != 0) {
		*file = (struct script_file){.text = module->data, .size = module->size};
		return module->at++ == 0;
	}
	module->at = MAX(module->at, mark);
	module->damaged = !read_entry(module, &entry);
	if (module->damaged || text_equal(entry.kind, "end"))
		return false;
	module->damaged = !read_file(module, &entry, file);
	return !module->damaged;
}

bool script_key_fits(const char *key, const char *pmu, u64 family, u64 model)
{
	char processor[FIELD_MAX];

	format(processor, sizeof(processor), "%s:%02llX_%02llX", pmu, family, model);
	return text_matches(processor, key);
}

static bool fits(const struct entry *link, const struct script_text *text, const struct script_facts *facts)
{
	if (text_equal(link->kind, "code"))
		return text->need == NEED_CODE && text_equal(link->key, facts->text[FACT_ARCH]);
	return text->need == NEED_EVENT && link->size <= SCRIPT_EVENT_MAX &&
	       script_key_fits(link->key, facts->text[FACT_PMU], facts->number[FACT_FAMILY], facts->number[FACT_MODEL]);
}

void script_link(struct script_program *program, const struct script_file *file, const struct script_facts *facts)
{
	struct script_module links = file->links;
	struct entry link;

	/* Each experiment asks. Of the facts that choose a link, only the PMU can differ between CPUs. */
	if (program->linked_pmu == facts->text[FACT_PMU])
		return;
	program->linked_pmu = facts->text[FACT_PMU];
	for (u32 i = 0; i < program->text_count; i++)
		program->texts[i].link = NULL;
	while (read_entry(&links, &link) && is_link(&link) && link.number < program->text_count) {
		struct script_text *text = &program->texts[link.number];

		if (!text->link && fits(&link, text, facts)) {
			text->link = link.bytes;
			text->link_size = (u32)link.size;
		}
	}
}

bool script_code_read(const u8 *link, size_t link_size, struct script_code *code)
{
	struct script_module rest = {.data = link, .size = link_size};
	u64 size;

	if (!read_number(&rest, &size, '\n') || size > MIN(link_size - rest.at, SCRIPT_MAX_CODE_BYTES))
		return false;
	*code = (struct script_code){link + rest.at, (size_t)size, rest};
	code->statements.at += code->size;
	return true;
}

const char *script_code_statement(const struct script_code *code, size_t offset, size_t *length)
{
	struct script_module rest = code->statements;
	const char *text = "";

	*length = 0;
	for (u64 start; read_number(&rest, &start, ' ') && start <= offset;) {
		text = (const char *)rest.data + rest.at;
		for (*length = 0; rest.at < rest.size && rest.data[rest.at++] != '\n';)
			++*length;
	}
	return text;
}
