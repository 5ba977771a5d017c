#!/usr/bin/env bats
# Machines that offer little get skips and a plain verdict, and nothing that is found goes unreported.
# shellcheck disable=SC2154,SC2016

load common

@test "a PMU that advertises no event gets one statement and status 4" {
	exits 4 barepmu run --target sim:vmware
	contains "$output" "NO PMU"
	equal "$(grep -c 'Nothing can be counted here' <<<"$output")" 1
}

@test "a PMU that advertises events and counts none fails, and nothing errs" {
	on sim:intel 1 --set version=2,counters=1,fixed=1 --fault counts-nothing
	equal "$(status_of count.exact), $(named error)" "fail, "
}

@test "one counter, with no fixed counter, passes or skips" {
	on sim:intel 0 --set version=2,counters=1,fixed=0 --strict
	equal "$(status_of count.exact) $(status_of overflow.delivery)" "pass pass"
}

@test "a PMU with one counter, on which barepmu can count only cycles, passes or skips, and names the rest" {
	cat >cycles.txt <<-'END'
		CPU 0:
		   0x00000000 0x00: eax=0x0000000a ebx=0x756e6547 ecx=0x6c65746e edx=0x49656e69
		   0x00000001 0x00: eax=0x000f06f0 ebx=0x00000800 ecx=0x80000001 edx=0x078bfbff
		   0x0000000a 0x00: eax=0x09300101 ebx=0x000000fe ecx=0x00000000 edx=0x00000000
		   0x80000000 0x00: eax=0x80000008 ebx=0x00000000 ecx=0x00000000 edx=0x00000000
		   0x80000001 0x00: eax=0x00000000 ebx=0x00000000 ecx=0x00000001 edx=0x20100800
	END
	exits 0 barepmu run --cpuid cycles.txt --strict --format json
	equal "$(status_of overflow.delivery) $(status_of count.replay)" "pass skip"
	contains "$(json '.notes[]')" "advertised, but not tested: the event for back-end slots"
}

@test "a hypervisor that refuses harmless bits gets warnings, and no more" {
	on sim:intel 0 --set version=4,counters=2 --fault harmless-bits-refused \
		'register.*' count.selector-bits overflow.{status,freeze}
	equal "$(named warn)" "register.read-back register.reserved overflow.freeze"
}

@test "a bit that turns up is reported once, with the experiment that it turned up in" {
	on sim:intel 0 --fault overflow-flags-buffer count.exact overflow.{wrap,status}
	equal "$(json '[.experiments[].checks[] | select(.status != "pass") | .name] | join(" ")')" left-over
	equal "$(status_of count.exact)" pass
}

@test "an event with a bit that the PMU lacks is declined, with the reason" {
	exits 4 barepmu run --target sim:intel --count r2005101c4 --asm nop
	contains "$output" "TSX"
	exits 0 barepmu run --target sim:intel --set version=4 --count r2005101c4 --asm nop
}

@test "an experiment that makes progress outlasts an alarm whose clock runs ahead of the TSC" {
	cat >slow.pmu <<-'END'
		experiment slow
		for i in 1 to 50
			expect count("instructions", exits(100)) > 0
		end
	END
	exits 0 barepmu run --target sim:intel --append timeout=1 slow.pmu -- -rtc clock=host
}
