# The command line: help, lists, and bad input, none of which may start QEMU.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	program qemu-system-x86_64 <<<"touch '$PWD/booted'"
	PATH=$PWD/bin:$PATH
	unset GIT_EXEC_PATH
}

# refused MESSAGE ARGUMENTS...
refused() {
	exits 2 barepmu "${@:2}"
	contains "$stderr" "$1"
	equal "$output" ""
	[[ ! -e booted ]]
}

@test "every command has --help and --version" {
	exits 0 barepmu --help
	local overview=$output command
	for command in run list check report compare image capture sim; do
		contains "$overview" "  $command "
		exits 0 barepmu "$command" --help
		contains "$output" "Usage: barepmu $command "
		equal "$(barepmu help "$command")" "$output"
		exits 0 barepmu "$command" --version
		[[ $output =~ ^barepmu\ [0-9]+\.[0-9]+\.[0-9]+ ]]
	done
}

@test "docs/commands.md names every option of run and sim" {
	local option
	for option in $({ barepmu run --help && barepmu sim --help; } | awk '/^  --/ { print $1 }'); do
		contains "$(<"$ROOT/docs/commands.md")" "\`$option"
	done
}

@test "bad usage is 2" {
	refused "Usage: barepmu"
	refused "no command 'walk'" walk
	refused "no command 'walk'" help walk
	refused "no option '--tagret'" run --tagret kvm
	refused "--target needs a value" run --target
	refused "--cpus takes a number from 1" run --cpus 0
	refused "--repeat takes a number from 1 to 100" run --repeat 101
	refused "xml" run --format xml
	refused "list takes one of" list everything
	refused "one IMAGE" sim
}

@test "an option that seems to add up, and does not, is refused the second time" {
	local option
	for option in --fault --target --baseline --log --pin --count --asm; do
		refused "$option may be given only once, not as both 'a' and 'b'" run "$option" a "$option=b"
	done
	refused "only once" sim --initrd a --initrd b image
	refused "only once" image iso -o a -o b
}

@test "too little memory for the simulator is named" {
	local size
	for size in 64 256M 0.25g size=131072k,slots=2; do
		refused "-m $size: sim:intel needs at least" run --target sim:intel -- -m 1G -m "$size"
	done
	refused "needs at least" sim "$BUILD/barepmu-x86_64.elf" -- --m 128
}

@test "under --bisect, what would go wrong at every commit is a mistake" {
	head -n 20 "$ROOT/tests/fixtures/format-1/sim-intel.log" >cut.log
	refused "cannot serve as a baseline" run --bisect --target sim:intel --baseline cut.log
	refused "no option" run --tagret kvm --bisect
}

@test "without /proc, that is named" {
	unshare -rm true || skip "this system gives no mount namespace"
	exits 3 unshare -rm sh -c 'mount -t tmpfs none /proc && exec barepmu run --target sim:intel'
	contains "$stderr" "Is /proc mounted?"
}

@test "an unknown target, key or fault is named, with what was meant" {
	refused "Did you mean 'sim:intel'?" run --target sim:intle
	refused "Did you mean 'sim:amd'?" run --target amd
	refused "unknown key 'rdpcm'" run --target sim:intel --set rdpcm=3
	refused "skid must be a number" run --target sim:intel --set skid=-1
	refused "skid is set twice" run --target sim:intel --set skid=1 --set skid=2
	local fault
	fault=$(barepmu list faults --target sim:intel | awk 'NR == 1 { print $1 }')
	refused "Did you mean '$fault'?" run --target sim:intel --fault "${fault}x"
}

@test "options that do not suit the target are refused" {
	local fault
	fault=$(barepmu list faults | awk '!/sim:amd/ && !found++ { print $1 }')
	refused "cannot be planted in sim:amd" run --target sim:amd --fault "$fault"
	refused "--set needs a simulated target" run --target kvm --set skid=1
	refused "--fault needs a simulated target" run --target qemu:x86 --fault "$fault"
	refused "--pin needs the target kvm" run --target sim:intel --pin 0
	refused "'9999' is not a host CPU" run --target kvm --pin 9999
	refused "one host CPU for each vCPU" run --target kvm --cpus 2 --pin 0
	refused "cannot migrate" run --target qemu:powernv --migrate
	refused "needs a simulated x86 or Arm target" sim --target kvm "$BUILD/barepmu-x86_64.elf"
}

@test "a glob that matches nothing is refused, even beside one that matches" {
	refused "Did you mean 'cost.read'?" run --target sim:intel cost.raed
	refused "Did you mean 'cost.*'?" run --target sim:intel cost
	refused "matches 'nothing.*'" run --target sim:intel 'cost.*,nothing.*'
	refused "matches ''" run --target sim:intel ''
}

@test "files that cannot be used are named" {
	refused missing.pmu run --target sim:intel missing.pmu
	refused missing.log run --target sim:intel --baseline missing.log
	refused "cannot write no/such/folder" run --target sim:intel --log no/such/folder
	refused "--qemu: ./missing" run --target sim:intel --qemu ./missing
	refused "cannot read missing.elf" sim missing.elf
	refused "not a file" sim --initrd . "$BUILD/barepmu-x86_64.elf"
}

@test "--append is checked before the boot" {
	refused "Did you mean 'takeover'?" run --target sim:intel --append takover=1 count.exact
	refused "samples=0: expected 1..4096" run --target sim:intel --bisect --append samples=0
	refused "is not closed" run --target sim:intel --repeat 2 --append 'host.note="a'
	refused "would take the place" run --target sim:intel --append run=count.exact register.write-running
}

@test "--log does not overwrite a script" {
	printf 'experiment mine\nexpect 1 == 1\n' >mine.pmu
	refused "would overwrite" run --target sim:intel --log ./mine.pmu mine.pmu
	refused "is no barepmu log" run --target sim:intel --log mine.pmu count.exact
	contains "$(<mine.pmu)" "expect 1 == 1"
}

@test "list shows what the images hold" {
	exits 0 barepmu list targets
	local name
	for name in kvm qemu:{x86,arm64,pseries,powernv} sim:{,kvm-}{intel,amd} \
		sim:{p5,cyrix,winchip,p6,pentium-m,netburst,k7,barcelona,shanghai,zhaoxin} sim:power{4,6,7,9,10}; do
		contains $'\n'"$output" $'\n'"$name "
	done
	exits 0 barepmu list
	contains "$output" "cost.read "
	equal "$(awk '{ print $1 }' <<<"$output" | sort | uniq -d)" ""
	contains "$(barepmu list events)" "instructions "
	contains "$(barepmu list workloads)" "loop"
	contains "$(barepmu list keys)" "hide-exits "
	equal "$(barepmu list keys --target nested:kvm-amd)" "$(barepmu list keys)"
	equal "$(barepmu list keys --target sim:power9 | cut -d' ' -f1 | xargs)" "rdpmc rdmsr wrmsr pmi skid noise guard"
	lacks "$(barepmu list experiments --target qemu:pseries)" "ibs."
}

@test "list scripts names each shipped script, with what it is for" {
	exits 0 barepmu list scripts
	equal "$(cut -d' ' -f1 <<<"$output")" "$(cd "$ROOT/scripts" && printf '%s\n' *.pmu | LC_ALL=C sort)"
	equal "$(awk 'NF < 4' <<<"$output")" ""
	contains "$(grep ^exact-loop.pmu <<<"$output")" "$(sed -n '1s/^# //p' "$ROOT/scripts/exact-loop.pmu")"
}

@test "names that are not UTF-8 pass through unchanged, in any locale" {
	local name=$'caf\xe9 (1)' locale
	mkdir "$name"
	cp "$ROOT/scripts/exact-loop.pmu" "$name/$name.pmu"
	for locale in C C.UTF-8; do
		LC_ALL=$locale TMPDIR=$PWD/$name barepmu image efi -o "$name/$locale" "$name/$name.pmu"
		[[ -s $name/$locale/EFI/BOOT/scripts.pmu ]]
		equal "$(LC_ALL=$locale barepmu capture -- "./$name/none" 2>&1)" \
			"barepmu: cannot run ./$name/none: No such file or directory"
	done
}

@test "results that cannot be written are an error" {
	exits 3 bash -c 'barepmu list >/dev/full'
	contains "$stderr" "cannot write"
}

@test "every architecture has its row, its build rules, a target, and a QEMU that set-up knows" {
	local rows package
	rows=$(grep -o 'ARCH("[^"]*' "$ROOT/lib/arch.c" | cut -d'"' -f2 | sort)
	contains "$rows" x86_64
	# An image that holds the runner is a kernel.
	equal "$(cd "$BUILD/obj" && for image in barepmu-*.elf.inputs; do
		! grep -qx harness/runner.c "$image" || echo "$image"
	done | sed -E 's/^barepmu-(sim-)?(.*)\.elf\.inputs/\2/' | sort -u)" "$rows"
	equal "$(barepmu list targets | awk '{ print $2 }' | sort -u)" "$rows"
	while read -r package; do
		contains "$(<"$ROOT/tools/setup.packages")" $'\t'"$package"$'\t'
	done < <(grep -o 'qemu_package = "[^"]*' "$ROOT/lib/arch.c" | cut -d'"' -f2)
}
