/* What the machine says of itself, and what start-up code has to tell the log before there is one. */
#pragma once

#include "lib/types.h"

struct machine {
	const char *arch;		  /* a name in lib/arch.c */
	const char *environment;	  /* hardware, virtual or simulated: a label, on which nothing may depend */
	char vendor[13];		  /* CPUID's vendor string, IBM, or the name of MIDR's implementer */
	char hypervisor[13];		  /* its signature, or empty */
	unsigned family, model, stepping; /* the model is also the PVR's high half, and MIDR's part number */
	u32 microcode;			  /* its level, or 0 if unknown */
	u64 clock;			  /* a digest of the date, or 0: it tells one boot from another */
};

extern struct machine machine;

enum remark_kind {
	REMARK_IDENTITY,
	REMARK_NOTE,
	REMARK_REFUSAL,
};

struct remark {
	enum remark_kind kind;
	const char *key;
	const char *text;
};

/* Adds a key to the log's machine record. */
void machine_describe(const char *key, const char *pattern, ...) PRINTF_LIKE(2, 3);
/*
 * Call this once the machine is described. It is not hardware if any of its names is an emulator's or a hypervisor's.
 */
void machine_settle_environment(void);
/* Takes the year, month, day, hour, minute and second of the machine's own clock, and logs them if they can be true. */
void machine_set_date(const u32 date[6]);
void machine_note(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* Reports bad input. If that is found before the first experiment, none runs. */
void machine_refuse(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* Takes the oldest remark, whose text is valid until the next remark is made. */
bool machine_take_remark(struct remark *remark);

/* Says why no further experiment can be trusted before a reset. A handler may call it. */
void machine_spoil(const char *pattern, ...) PRINTF_LIKE(1, 2);
/* The first such reason, or NULL. */
const char *machine_spoiled(void);

enum ending {
	END_HALT,
	END_REBOOT,
	END_POWEROFF,
};

/* Each architecture's. Waits for the console to drain; halts if it cannot do as asked. */
_Noreturn void machine_end(enum ending ending);
