#!/usr/bin/env bats
# Snippets under a real KVM, and on real processors' CPUID.

load ../common
load ../processors

AVX=(--count branches --init 'vpcmpeqd ymm5, ymm5, ymm5' --unroll 4
	--asm 'cpuid; vextractf128 xmm1, ymm5, 1; vptest xmm1, xmm1; jnz 1f; ud2; 1:')

@test "a nested guest keeps its XCR0 and its vectors across exits, on each CPU" {
	need_x86_host
	for target in nested:kvm-amd nested:kvm-intel; do
		on $target 0 --cpus 2 --append cpu=all "${AVX[@]}"
		equal "$(statuses)" "pass pass"
	done
}

@test "a dumped processor has AVX only if the real one does" {
	exits 0 barepmu run --cpuid "$(dump_of "Cascade Lake")" "${AVX[@]}"
	for name in "Elkhart Lake" "Xeon Harpertown" Lynnfield; do
		exits 3 barepmu run --cpuid "$(dump_of "$name")" --format json --count branches --asm 'paddd xmm0, xmm1; vaddps ymm0, ymm1, ymm2'
		contains "$(reason_of script.count)" "#UD at 'vaddps"
	done
}
