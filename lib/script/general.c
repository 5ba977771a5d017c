/* The names of the general registers, as in asm.rax. */
#include "lib/format.h"
#include "lib/script/compiler.h"
#include "lib/text.h"

/* In the order of their numbers in an instruction. */
static const char x86_names[][3] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};

/* A name may have rows for several architectures, which give it the same number. */
static const struct bank {
	const char *arch; /* a glob */
	char letter;
	u8 first, last;
	bool by_letters, is_half;
} banks[] = {
	{"x86_64", 'r', 0, 7, true, false}, {"*86*", 'e', 0, 7, true, true},	 {"x86_64", 'r', 8, 15, false, false},
	{"ppc*", 'r', 0, 31, false, false}, {"arm64", 'x', 0, 30, false, false}, {"arm64", 'w', 0, 30, false, true},
};

static bool find_in(const struct compiler *c, const struct bank *bank, u32 *number)
{
	char name[4];

	for (u32 i = bank->first; i <= bank->last; i++) {
		if (bank->by_letters)
			format(name, sizeof(name), "%c%s", bank->letter, x86_names[i]);
		else
			format(name, sizeof(name), "%c%u", bank->letter, i);
		if (token_is(c, &c->token, name)) {
			*number = i | (bank->is_half ? REGISTER_IS_HALF : 0);
			return true;
		}
	}
	return false;
}

u32 parse_general_register(struct compiler *c)
{
	const char *arch = c->program->setting.arch;
	u32 number = 0, foreign = REGISTER_IS_FOREIGN;
	bool known = false;

	for (const struct bank *bank = banks; bank < banks + ARRAY_SIZE(banks); bank++) {
		if (!find_in(c, bank, &number))
			continue;
		known = true;
		if (arch && text_matches(arch, bank->arch))
			foreign = 0;
	}
	if (!known)
		fail_expecting(c, "a general register, such as rax, eax, r3 or x0");
	advance(c);
	return number | foreign;
}
