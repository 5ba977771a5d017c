/* What barepmu and the nested host's first process agree on. init-arm64.sh repeats what it needs of this. */
#pragma once

/* The RAM disk. */
#define JOB_FILE "/job" /* what to run, in the first process's own form */
#define JOB_KERNEL "/guest/kernel"
#define JOB_SCRIPTS "/guest/scripts" /* if there are any */
#define JOB_QEMU "/qemu/qemu"
#define JOB_FIRMWARE "/qemu"
#define JOB_LIBRARIES "/libraries"
#define JOB_MODULES "/modules" /* NN-NAME.ko, to be loaded in that order */

/* The host's console is its first serial port. Beside the kernel's lines and complain()'s, it carries these. */
#define JOB_SAYS_STARTING "init: starting the guest"
#define JOB_SAYS_ENDED "init: the guest has ended"
#define JOB_SAYS_FAILED "init: failed: "
#define JOB_SAYS_REFUSED "init: refused: "
#define JOB_GUEST_CONSOLE "/dev/ttyS1"
