/* Stands in for GRUB on Open Firmware, which passes its initrd in r3 and r4 and leaves it out of the device tree. */
.abiversion 2

	.text
	.globl grub
grub:
	bl 1f
1:	mflr %r11
	addi %r3, %r11, script - 1b
	li %r4, script_end - script
	b kernel + 0x10000 /* the image's one segment, which starts with its entry */

script:
	.ascii "experiment carried\nrecord \"answer\", 42\n"
script_end:

	.balign 4096
kernel:
	.incbin "barepmu-ppc64.elf"

/* GRUB claims the image's zeroed data too, so that firmware puts nothing there. */
	.bss
	.skip 32 << 20
