#include "lib/environment.h"

#include "lib/text.h"

/*
 * Bochs never sets CPUID's hypervisor bit, and others can hide it. Amazon's and Google's names are not here, since
 * their bare-metal machines have them too.
 */
static const struct {
	const char *key, *glob;
} signs[] = {
	{"cpu", "QEMU *"},
	{"cpu", "Common*KVM processor"},
	{"cpu", "* in Mambo*"},
	{"firmware", "*Bochs*"},
	{"firmware", "SeaBIOS *"},
	{"firmware", "*OVMF*"},
	{"firmware", "*VirtualBox*"},
	{"firmware", "*Hyper-V*"},
	{"firmware", "BHYVE*"},
	{"firmware", "Xen *"},
	{"system", "*Bochs*"},
	{"system", "QEMU*"},
	{"system", "* KVM"},
	{"system", "VMware*"},
	{"system", "Parallels*"},
	{"system", "*Virtual Machine"},
	{"system", "Cloud Hypervisor*"},
	{"system", "*Simics*"},
	{"hypervisor", "barepmu-sim"},
	{"hypervisor", "TCGTCG*"},
	{"hypervisor", "KVMKVM*"},
	{"hypervisor", "VMwareVMware"},
	{"hypervisor", "Microsoft Hv"},
	{"hypervisor", "XenVMM*"},
	{"hypervisor", "VBoxVBox*"},
	{"hypervisor", "bhyve *"},
	{"host.target", "kvm"},
	{"host.target", "kvm:*"},
	{"host.target", "qemu:*"},
	{"host.target", "sim:*"},
	{"host.target", "nested:*"},
};

bool identity_shows_guest(const char *key, const char *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (text_equal(key, signs[i].key) && text_matches(value, signs[i].glob))
			return true;
	return false;
}
