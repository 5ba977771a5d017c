#include "host/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/command.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"

u64 now_ms(void)
{
	return (u64)g_get_monotonic_time() / 1000;
}

int ms_until(u64 deadline)
{
	u64 now = now_ms();

	return deadline > now ? (int)MIN(deadline - now, INT_MAX) : 0;
}

static void close_if_open(int *descriptor)
{
	if (*descriptor >= 0)
		close(*descriptor);
	*descriptor = -1;
}

struct child_setting {
	unsigned flags;
	sigset_t blocked;
};

static void set_up_child(void *context)
{
	const struct child_setting *setting = context;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!(setting->flags & PROCESS_TERMINAL))
		setsid();
	if (setting->flags & PROCESS_MERGE)
		dup2(STDOUT_FILENO, STDERR_FILENO);
	sigprocmask(SIG_SETMASK, &setting->blocked, NULL);
}

bool process_start(struct process *process, char *const argv[], unsigned flags)
{
	GSpawnFlags how = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
			  G_SPAWN_CLOEXEC_PIPES;
	struct child_setting setting = {.flags = flags};
	g_autoptr(GError) error = NULL;
	sigset_t all;

	if (flags & PROCESS_TERMINAL && !(flags & PROCESS_PIPE_INPUT))
		how |= G_SPAWN_CHILD_INHERITS_STDIN;
	*process = (struct process){0, -1, -1, -1};
	/* A fatal signal waits until the clean-up knows of the child. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &setting.blocked);
	if (g_spawn_async_with_pipes(NULL, (char **)argv, NULL, how, set_up_child, &setting, &process->pid,
				     flags & PROCESS_PIPE_INPUT ? &process->input : NULL,
				     flags & PROCESS_PIPE_OUTPUT ? &process->output : NULL,
				     flags & PROCESS_PIPE_ERRORS ? &process->errors : NULL, &error))
		cleanup_watch(process->pid);
	sigprocmask(SIG_SETMASK, &setting.blocked, NULL);
	if (error) {
		/* GLib puts the system's own words last, in brackets. */
		const char *bracket = strrchr(error->message, '('), *cause = bracket ? bracket + 1 : error->message;

		complain("cannot run %s: %.*s", argv[0], (int)strcspn(cause, ")"), cause);
	}
	return !error;
}

int process_finish(struct process *process, u64 patience_ms)
{
	close_if_open(&process->input);
	child_await(process->pid, patience_ms);

	int status = process->pid ? cleanup_stop(process->pid) : 0;

	process->pid = 0;
	close_if_open(&process->output);
	close_if_open(&process->errors);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int process_run(char *const argv[], unsigned seconds, char **printed)
{
	u64 deadline = now_ms() + seconds * 1000ULL;
	GString *text = g_string_new(NULL);
	struct process process;
	bool started = process_start(&process, argv, PROCESS_PIPE_OUTPUT | PROCESS_MERGE), ended = false;
	struct pollfd source = {.fd = process.output, .events = POLLIN};

	while (started && !ended && ms_until(deadline))
		ended = poll(&source, 1, ms_until(deadline)) > 0 && !read_more(source.fd, text);
	*printed = g_string_free(text, false);

	int status = process_finish(&process, (u64)ms_until(deadline));

	if (started && !ended)
		complain("%s did not finish within %u s", argv[0], seconds);
	return ended ? status : -1;
}

bool socket_for_child(int ends[2])
{
	if (!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && !fcntl(ends[0], F_SETFD, FD_CLOEXEC))
		return true;
	complain("cannot make a socket: %s", strerror(errno));
	return false;
}

bool program_exists(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);

	return path;
}
