/* The witness Linux's only program but for perf: counts and samples the workload on every CPU at once, and reboots. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static char *const count[] = {"/perf", "stat", "-x,", "-e", "instructions:u,branches:u", "/workload", NULL};
/* perf prints the number of samples only after a pass over them for build ids, which newer versions omit by default. */
static char *const sample[] = {"/perf",		 "record",     "-e", "instructions:u",	  "-c",	       "100000",
			       "--no-bpf-event", "--synth=no", "-N", "--no-buildid-mmap", "/workload", NULL};

/* Each has its own files, so that their output does not interleave. */
static void start_on(int cpu, char *const command[])
{
	char folder[16];
	cpu_set_t set;

	snprintf(folder, sizeof(folder), "/cpu%d", cpu);
	mkdir(folder, 0700);
	if (fork())
		return;
	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	if (!chdir(folder) && freopen("messages", "a", stderr) && !sched_setaffinity(0, sizeof(set), &set))
		execv(command[0], command);
	perror(command[0]);
	exit(1);
}

static void run_everywhere(char *const command[])
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		start_on(cpu, command);
	while (wait(NULL) > 0)
		;
}

/* IBS has no ring filter, so perf samples the whole machine. The samples go to a file that is named for their kind. */
static void sample_by_ibs(char *kind)
{
	char device[64], event[16];

	snprintf(device, sizeof(device), "/sys/bus/event_source/devices/%s", kind);
	snprintf(event, sizeof(event), "%s//", kind);
	if (!access(device, F_OK))
		run_everywhere((char *const[]){"/perf", "record", "-a", "-e", event, "-c", "100000", "-o", kind,
					       "--no-bpf-event", "--synth=no", "-N", "--no-buildid-mmap", "/workload",
					       NULL});
}

/* Records tests/witness/calls.S, and prints this field of each sample. */
static void profile(char *name, char *event, char *period, char *more, char *field)
{
	run_everywhere((char *const[]){"/perf", "record", "-e", event, "-c", period, more, "--no-bpf-event",
				       "--synth=no", "-B", "/calls", NULL});
	printf("begin %s\n", name);
	fflush(stdout);
	run_everywhere((char *const[]){"/perf", "script", "-F", field, NULL});
	printf("end %s\n", name);
}

/* The kernel's command line gives `kinds`, as record=KIND,KIND. */
static void use_facilities(const char *kinds)
{
	if (strstr(kinds, "precise")) {
		profile("instructions", "instructions:pp", "100002", "-N", "ip");
		profile("branches", "branches:upp", "99999", "-N", "ip");
	}
	if (strstr(kinds, "stacks"))
		profile("stacks", "instructions:u", "999001", "-b", "brstack");
	if (strstr(kinds, "metrics"))
		run_everywhere(
			(char *const[]){"/perf", "stat", "-x,", "-e",
					"{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}:u",
					"/calls", NULL});
}

static void show_messages(int cpu)
{
	char text[256];

	snprintf(text, sizeof(text), "/cpu%d/messages", cpu);

	FILE *file = fopen(text, "r");

	if (!file)
		return;
	while (fgets(text, sizeof(text), file))
		fputs(text, stdout);
	fclose(file);
}

static void show_kernel_log(void)
{
	static char text[1 << 17];
	const int read_all = 3;

	if (klogctl(read_all, text, sizeof(text) - 1) > 0)
		for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
			puts(line);
	fflush(stdout);
}

int main(void)
{
	if (mount("proc", "/proc", "proc", 0, NULL) || mount("sysfs", "/sys", "sysfs", 0, NULL))
		perror("mount");
	const char *kinds = getenv("record");

	if (kinds) {
		use_facilities(kinds);
	} else {
		run_everywhere(count);
		if (getenv("unpreempted") && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}))
			perror("sched_setscheduler");
		run_everywhere(sample);
		sample_by_ibs("ibs_op");
		sample_by_ibs("ibs_fetch");
	}
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		show_messages(cpu);
	show_kernel_log();
	tcdrain(STDOUT_FILENO);
	return reboot(RB_AUTOBOOT);
}
