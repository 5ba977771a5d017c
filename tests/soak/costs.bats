#!/usr/bin/env bats
# Real KVM shows what the costs leave out, which no model of ours has.

load ../common
load ../nested

@test "only the variants on instructions pay for reprogramming the host's event" {
	need_x86_host
	need_debian_kernels
	nested 0 cost.read cost.write cost.unmask cost.interrupt
	local figure experiment metric reprogramming
	reprogramming=$(($(median_of cost.read cpuid-on-instructions) - $(median_of cost.read cpuid)))
	((reprogramming > $(median_of cost.read cpuid)))
	for figure in read:rdpmc read:rdmsr write:counter unmask:unmask interrupt:round-trip; do
		experiment=cost.${figure%:*} metric=${figure#*:}
		echo "$experiment $metric"
		(($(median_of "$experiment" "$metric-on-instructions") - $(median_of "$experiment" "$metric") > reprogramming / 2))
	done
}
