/* What exception() can give. The names are those of each kernel's fault_name(), less any detail that follows them. */
#include "lib/script/interpreter.h"
#include "lib/text.h"

const char *const script_exception_names[] = {
	"none",
	"other",
	/* x86, by vector. */
	"#DE",
	"#DB",
	"#BP",
	"#OF",
	"#BR",
	"#UD",
	"#NM",
	"#DF",
	"#TS",
	"#NP",
	"#SS",
	"#GP",
	"#PF",
	"#MF",
	"#AC",
	"#MC",
	"#XM",
	/* POWER. The first three are causes of the program interrupt. */
	"illegal instruction",
	"privileged instruction",
	"trap",
	"facility unavailable",
	"hypervisor facility unavailable",
	"vector unavailable",
	"VSX unavailable",
	"data storage interrupt",
	"data segment interrupt",
	"instruction storage interrupt",
	"instruction segment interrupt",
	"alignment interrupt",
	"machine check",
	/* Arm, by the class in ESR_EL1: 0, 0x18 and the aborts. */
	"undefined instruction",
	"trapped access",
	"instruction abort",
	"data abort",
	"misaligned PC",
	"breakpoint",
	NULL,
};

u32 exception_text(const char *name)
{
	for (u32 i = 2; name && script_exception_names[i]; i++) {
		const char *detail = text_after(name, script_exception_names[i]);

		if (detail && (*detail < 'a' || *detail > 'z'))
			return FIRST_EXCEPTION_TEXT + i;
	}
	return FIRST_EXCEPTION_TEXT + (name != NULL);
}
