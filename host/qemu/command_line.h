/* QEMU's command line for each platform. */
#pragma once

#include "host/target/vm_config.h"

/* A first serial port that is not the log's, which then comes on the second. It ends in a pair of sockets. */
struct side_console {
	int ours, theirs;
	bool (*listen)(struct side_console *console); /* reads what is waiting; false stops the machine */
};

struct guest {
	const char *kernel, *options;
	const char *module; /* or NULL */
	bool foreign;	    /* not our kernel: it gets the terminal, a full BIOS, and a device to give a status by */
	struct side_console *side_console; /* or NULL */
	u64 seconds_to_start;		   /* which do not count as silence */
};

/* In the temporary folder: a pipe for what a simulator says of itself. */
#define SIMULATOR_LINES "simulator-lines"

/* The guest's console is QEMU's standard input and output. Complains and returns false if a file is missing. */
bool qemu_command_line(const struct vm_config *config, const struct guest *guest, GPtrArray *argv);
/* Adds the part of that which describes the machine, and names no file. */
void qemu_add_hardware(const struct vm_config *config, const struct guest *guest, GPtrArray *argv);
