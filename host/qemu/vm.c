#include "host/qemu/vm.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host/command.h"
#include "host/support/cleanup.h"

/* Returns the end that QEMU inherits, or -1. The machine starts paused, so that no event is missed. */
static int add_monitor(struct vm *vm, GPtrArray *argv)
{
	int ends[2];

	if (!socket_for_child(ends))
		return -1;
	vm->monitor.socket = ends[0];
	strings_add_split(argv, "-S -qmp chardev:control -chardev", " ");
	strings_addf(argv, "socket,id=control,fd=%d", ends[1]);
	return ends[1];
}

static bool pin_thread(pid_t thread, unsigned cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (thread > 0 && !sched_setaffinity(thread, sizeof(set), &set))
		return true;
	complain("cannot pin a vCPU to host CPU %u: %s", cpu, strerror(errno));
	return false;
}

static bool pin_cpus(struct vm *vm, const struct vm_config *config)
{
	json_t *cpus = monitor_ask(&vm->monitor, "query-cpus-fast", NULL);
	bool pinned = cpus;

	for (size_t i = 0; pinned && i < config->cpus; i++)
		pinned = pin_thread((pid_t)json_integer_value(json_object_get(json_array_get(cpus, i), "thread-id")),
				    config->pins[i]);
	json_decref(cpus);
	return pinned;
}

static void show_command(GPtrArray *argv)
{
	g_autoptr(GPtrArray) words = strings_new();

	for_each_string(word, argv)
		strings_addf(words, strchr(word, ' ') ? "'%s'" : "%s", word);
	g_autofree char *line = strings_join(words, " ");

	complain("running %s", line);
}

/* A background job that touched the terminal would be suspended. */
static bool may_use_input(void)
{
	return !isatty(STDIN_FILENO) || tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static bool launch(struct vm *vm, const struct vm_config *config, const struct guest *guest, GPtrArray *argv)
{
	unsigned flags = PROCESS_PIPE_OUTPUT | PROCESS_PIPE_ERRORS | (config->migrate ? PROCESS_PIPE_INPUT : 0) |
			 (guest->foreign && may_use_input() ? PROCESS_TERMINAL : 0);
	int theirs = -1;

	if ((config->migrate || config->pin_list) && (theirs = add_monitor(vm, argv)) < 0)
		return false;
	if (config->verbose)
		show_command(argv);

	bool launched = process_start(&vm->process, strings_vector(argv), flags);

	if (theirs >= 0)
		close(theirs);
	return launched;
}

bool vm_start(struct vm *vm, const struct vm_config *config, const struct guest *guest, const char *incoming)
{
	g_autoptr(GPtrArray) argv = strings_new();

	*vm = (struct vm){.process = {0, -1, -1, -1}, .monitor = {.socket = -1}, .verbose = config->verbose};
	if (!qemu_command_line(config, guest, argv))
		return false;
	if (incoming) {
		strings_add(argv, "-incoming");
		strings_add(argv, incoming);
	}

	bool launched = launch(vm, config, guest, argv);

	if (!launched || vm->monitor.socket < 0)
		return launched;
	return monitor_tell(&vm->monitor, "qmp_capabilities", NULL) && (!config->pin_list || pin_cpus(vm, config)) &&
	       (incoming || monitor_tell(&vm->monitor, "cont", NULL));
}

void vm_read_messages(struct vm *vm)
{
	struct pollfd source = {.fd = vm->process.errors, .events = POLLIN};
	size_t kept = strlen(vm->messages);
	char piece[sizeof(vm->messages)];

	if (poll(&source, 1, 0) <= 0)
		return;

	ssize_t got = read(source.fd, piece, sizeof(piece));

	if (got <= 0) {
		close(source.fd);
		vm->process.errors = -1;
		return;
	}
	snprintf(vm->messages + kept, sizeof(vm->messages) - kept, "%.*s", (int)got, piece);
	if (vm->verbose)
		fwrite(piece, 1, (size_t)got, stderr);
}

int vm_stop(struct vm *vm, u64 patience_ms)
{
	child_await(vm->process.pid, patience_ms);
	vm_read_messages(vm);
	monitor_close(&vm->monitor);
	return process_finish(&vm->process, 0);
}

char *vm_complaint(const struct vm *vm)
{
	g_autoptr(GPtrArray) lines = strings_split(vm->messages, "\r\n");

	/* "OS terminated" is how a pseries guest asks to be moved. Two stars come before a failed assertion. */
	for_each_string(line, lines)
		if (!strstr(line, "warning:") && !strstr(line, "OS terminated") && strcmp(line, "**") != 0)
			return g_strdup(line);
	return NULL;
}
