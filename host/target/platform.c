#include "host/target/platform.h"

#include "host/qemu/skiboot.h"
#include "host/target/target.h"

/* One instruction is one nanosecond, and no time passes otherwise: counts and times repeat exactly. */
#define EXACT_TIME " -accel tcg -icount shift=0,sleep=off"
/* VOF starts in a tenth of a second, SLOF in six. TCG has no Spectre mitigations, and warns unless told so. */
#define PSERIES "-M pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off"
/*
 * Without XSAVEOPT, QEMU 7.2 takes CR4.OSXSAVE for a reserved bit. Real parts with AVX2 also have BMI1, BMI2 and ABM,
 * and without them glibc 2.41's strncpy() corrupts memory.
 */
#define VECTORS "+ssse3,+sse4.1,+sse4.2,+popcnt,+xsave,+xsaveopt,+avx,+avx2,+bmi1,+bmi2,+abm,+fma,+f16c"
#define SIMULATED_PC "-M pc -cpu qemu64,+svm,+npt,+vgif," VECTORS " -rtc clock=vm" EXACT_TIME
/* Under emulation it starts a kernel 40 ms sooner than SeaBIOS. */
#define QBOOT "qboot.rom"
/* Linux uses the x2APIC under KVM. An access to the xAPIC costs more there, since KVM must decode the instruction. */
#define AS_LINUX_ON_KVM "lapic=x2apic"

/* Nothing here uses these features, which are slow to emulate. */
#define VIRT_WITH_EL2                                                                                                  \
	"-M virt,gic-version=3,its=off,highmem=off,virtualization=on -cpu "                                            \
	"max,cntfrq=1000000000,pauth=off,sve=off,sme=off" EXACT_TIME

const struct simulator simulator_x86 = {SIMULATOR_X86, SIMULATOR_PLUGIN, ~0ULL};
const struct simulator simulator_arm64 = {SIMULATOR_ARM64, SIMULATOR_ARM64_PLUGIN, SIM_ARM64_KEYS};

const struct platform platform_kvm = {
	.name = "KVM",
	/* KVM's own IOAPIC awaits an EOI for the RTC, which an NMI never gets: the hang alarm would fire only once. */
	/* QEMU passes on the formats of PEBS and LBRs only with migratable=no. An invariant TSC would bar --migrate. */
	.qemu_options = "-M pc -accel kvm,kernel-irqchip=split -cpu host,pmu=on,migratable=no,invtsc=off -m 256",
	.kernel_options = AS_LINUX_ON_KVM,
	.uses_kvm = true,
	.migrates = true,
	.panic_device = "pvpanic",
	.reset_cause = "a triple fault",
};

const struct platform platform_pc = {
	.name = "PC",
	.qemu_options = "-M pc -accel tcg -cpu max -m 256",
	.bios = QBOOT,
	.migrates = true,
	.panic_device = "pvpanic",
	.reset_cause = "a triple fault",
};

const struct platform platform_simulated_pc = {
	.name = "simulated PC",
	.qemu_options = SIMULATED_PC " -m 512",
	.bios = QBOOT,
	/* The simulator is loaded at 256 MiB, and its guest's image after it. */
	.least_mebibytes = 259,
	.simulator = &simulator_x86,
	.migrates = true,
	.panic_device = "pvpanic",
	.exit_device = "isa-debug-exit,iobase=0xf4,iosize=4",
};

/* It has room for two QEMUs, as a migration needs. */
static const struct platform simulated_host = {
	.name = "simulated host",
	.qemu_options = SIMULATED_PC " -m 1024",
	.simulator = &simulator_x86,
};

const struct platform platform_nested_pc = {
	.name = "nested KVM",
	.kernel_options = AS_LINUX_ON_KVM,
	.migrates = true,
	.host = &simulated_host,
	.host_init = NESTED_INIT,
};

const struct platform platform_pseries = {
	.name = "pseries",
	.qemu_options = PSERIES " -cpu power9 -m 512" EXACT_TIME,
	.migrates = true,
};

const struct platform platform_powernv = {
	.name = "powernv",
	/* OPAL powers off by asking the BMC. */
	.qemu_options = "-M powernv9 -m 2G -device ipmi-bmc-sim,id=bmc -device isa-ipmi-bt,bmc=bmc,irq=10" EXACT_TIME,
	.add_firmware = skiboot_choose,
};

const struct platform platform_kvm_power = {
	.name = "KVM",
	/* QEMU refuses a host that lacks a mitigation which it asks for, and a PMU's test needs none. */
	.qemu_options = PSERIES " -accel kvm -cpu host -m 512",
	.uses_kvm = true,
	.migrates = true,
};

const struct platform platform_virt = {
	.name = "virt",
	/* At 1 GHz a tick is an instruction. */
	.qemu_options = "-M virt,gic-version=3 -cpu max,cntfrq=1000000000 -m 256" EXACT_TIME,
	.migrates = true,
	.panic_device = "pvpanic-pci",
};

const struct platform platform_simulated_virt = {
	.name = "simulated virt",
	.qemu_options = VIRT_WITH_EL2 " -m 256",
	.simulator = &simulator_arm64,
	.migrates = true,
	.panic_device = "pvpanic-pci",
};

static const struct platform emulated_host = {
	.name = "emulated host",
	.qemu_options = VIRT_WITH_EL2 " -m 768",
	.second_port = "pci-serial",
};

const struct platform platform_nested_virt = {
	.name = "nested KVM",
	.migrates = true,
	.host = &emulated_host,
	.host_init = NESTED_INIT_ARM64,
};

const struct platform platform_kvm_arm64 = {
	.name = "KVM",
	/* QEMU gives the guest a PMU wherever KVM has one, and pmu=on would keep it from booting where KVM has none. */
	.qemu_options = "-M virt,gic-version=host -accel kvm -cpu host -m 256",
	.uses_kvm = true,
	.migrates = true,
	.panic_device = "pvpanic-pci",
};
