/* Tells the files of an earlier image from anyone else's. Every release's files must be known, so keep these marks. */
#pragma once

#include "host/image/output.h"

#define VOLUME_LABEL "BAREPMU"
#define GRUB_FILE "grub.cfg"
#define GRUB_FILE_START "if cpuid -l; then set arch=x86_64;"
#define GRUB_FILE_END "echo 'Bail out! GRUB could not load barepmu.'\nsleep 60\nreboot\n"
#define LAVA_JOB_START "# Written by barepmu image lava."
#define KEXEC_FILE "kexec.sh"
#define KEXEC_FILE_START "#!/bin/sh\n# Written by barepmu image kexec."
#define DISK_VOLUME_OFFSET (2U << 20)
#define GPT_SIGNATURE "EFI PART"
#define GPT_HEADER_OFFSET 512
#define GPT_TABLE_OFFSET 1024
#define GPT_ENTRY_SIZE 128

/* Whether barepmu wrote this plain file as one of this kind. An empty file counts, since it has nothing to lose. */
bool is_our_file(enum output_kind kind, const char *path);
