# The makefiles, on a copy of the tree in which only the smallest product, the plugin, is built.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common

PLUGIN=build/barepmu-sim-plugin.so

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	env -C "$ROOT" cp -r --parents Makefile linker.ld mk tools docs/barepmu.1.in boot kernel lib sim tests/witness "$PWD"
	unset WERROR
}

# steps MAKE-ARGUMENT...: builds the plugin, and prints how many files were compiled and how many were linked.
steps() {
	make V=1 "$PLUGIN" "$@" >commands
	echo "$(grep -c ' -c ' commands) compiled, $(grep -c ' -shared ' commands) linked"
}

all_steps() { echo "$(find sim/plugin sim/x86/plugin -name '*.c' | wc -l) compiled, 1 linked"; }

@test "a source that is added is linked in, and one that is deleted is linked out" {
	equal "$(steps)" "$(all_steps)"
	equal "$(steps)" "0 compiled, 0 linked"
	echo 'int passing_guest;' >sim/x86/plugin/extra.c
	equal "$(steps)" "1 compiled, 1 linked"
	contains "$(llvm-nm "$PLUGIN")" passing_guest
	rm sim/x86/plugin/extra.c
	equal "$(steps)" "0 compiled, 1 linked"
	lacks "$(llvm-nm "$PLUGIN")" passing_guest
}

@test "other flags, another compiler, an upgrade of it or another linker each redo what they affect" {
	program my-clang <<<'[[ $1 != --version ]] || exec cat version; exec clang "$@"'
	program my-lld <<<'exec ld.lld "$@"'
	echo 1 >version
	local flags="WARNINGS=-DQUOTED='a b'" clang=CLANG=$PWD/bin/my-clang
	steps
	equal "$(steps "$flags")" "$(all_steps)"
	equal "$(steps "$flags")" "0 compiled, 0 linked"
	equal "$(steps "$flags" "$clang")" "$(all_steps)"
	echo 2 >version
	equal "$(steps "$flags" "$clang")" "$(all_steps)"
	equal "$(steps "$flags" "$clang" LLD="$PWD/bin/my-lld")" "0 compiled, 1 linked"
}

# stale WHY: barepmu will not use the plugin, until make has been run.
stale() {
	exits 3 build/barepmu sim --qemu /bin/true Makefile
	contains "$stderr" "barepmu-sim-plugin.so is out of date, since $1 has changed: run 'make' in $PWD"
	make "$PLUGIN"
	is_used
}

is_used() { contains "$(build/barepmu sim --qemu /bin/true Makefile 2>&1)" "QEMU ended"; }

@test "barepmu refuses a file of its build tree that is older than its sources" {
	make "$PLUGIN"
	cp "$BUILD"/barepmu{,-sim-x86.elf} build/
	touch lib/format.c tests/witness/new.c sim/x86/plugin/{notes.txt,.#plugin.c}
	is_used
	echo >>sim/x86/plugin/shared.h
	stale sim/x86/plugin/shared.h
	echo 'int passing_guest;' >sim/x86/plugin/extra.c
	stale sim/x86/plugin
	mv sim/x86/plugin/{extra,other}.c
	stale sim/x86/plugin/extra.c
	make build/obj/compiler.used CLANG="$(command -v clang)"
	stale build/obj/compiler.used
	touch -d tomorrow sim/x86/plugin/plugin.c
	is_used
}

@test "run and image refuse a stale kernel, which make's own list of its inputs shows" {
	mkdir -p build/obj
	cp "$BUILD"/barepmu{,-*.*} build/
	contains "$(<"$BUILD/obj/barepmu-i586.elf.inputs")" $'\nexperiments/count_exact.c\n'
	printf '%s\n' ../Makefile experiments/count_exact.c | tee build/obj/barepmu-{i586.elf,x86_64.efi}.inputs
	exits 3 build/barepmu run --target sim:p6 count.mine
	contains "$stderr" "barepmu-i586.elf is out of date"
	need_x86_host
	contains "$(<"$BUILD/obj/barepmu-x86_64.efi.inputs")" $'\nexperiments/count_exact.c\n'
	exits 3 build/barepmu image efi -o esp
	contains "$stderr" "barepmu-x86_64.efi is out of date"
	[[ ! -e esp ]]
}

@test "only the commit's own sources carry its id" {
	build_id() { make build/include/version.h && sed -n 's/.*COMMIT "\(.*\)"/\1/p' build/include/version.h; }
	git init -q
	git add .
	git -c user.name=tester -c user.email=tester@example.invalid commit -qm all
	local commit file
	commit=$(git rev-parse --short=12 HEAD)
	touch notes.txt
	equal "$(build_id)" "$commit"
	echo extra.c >.git/info/exclude
	for file in sim/x86/plugin/extra.c docs/extra.md; do
		touch "$file"
		equal "$(build_id)" "$commit-dirty"
		rm "$file"
	done
	mkdir unpacked
	cp -r Makefile mk unpacked
	equal "$(cd unpacked && build_id)" unknown
}

@test "a chosen compiler brings the linker beside it, unless LLD names another" {
	need_x86_host
	program clang-99 <<<"exec '$(command -v clang)' \"\$@\""
	program ld.lld <<<"[[ \$1 == --version ]] || touch linked-beside; exec '$(command -v ld.lld)' \"\$@\""
	mkdir links
	ln -s ../bin/clang-99 links/
	make build/tests/witness/workload CLANG="$PWD/links/clang-99" LLD="$(command -v ld.lld)"
	[[ ! -e linked-beside ]]
	env -u LLD make build/tests/witness/workload CLANG="$PWD/links/clang-99"
	[[ -e linked-beside ]]
}

@test "a warning stops CI's build, and not a user's" {
	echo 'static int unused;' >sim/x86/plugin/extra.c
	exits 0 make "$PLUGIN"
	contains "$stderr" "warning: unused variable"
	exits 2 make "$PLUGIN" WERROR=1
	contains "$stderr" "error: unused variable"
}

@test "make removes no folder that only the environment names" {
	mkdir mine build
	BUILD=$PWD/mine make clean
	[[ -d mine && ! -e build ]]
	DEB_ROOT=$PWD/mine run make --dry-run -o all deb
	contains "$output" "rm -rf build/deb"
	exits 2 make clean BUILD='mine too'
	[[ -d mine ]]
	make clean BUILD=mine
	[[ ! -e mine ]]
}

@test "bare-metal code finds its headers in any of the folders that set-up accepts" {
	need_x86_host
	local objects=(build/obj/{x86_64/boot/x86/header.S,efi/boot/efi/x86_64/paging.c}.o) folder object
	mkdir local
	for folder in /usr/{,local/}include/{efi,multiboot}; do
		[[ ! -d $folder ]] || ln -sfn "$folder" local/
	done
	make "${objects[@]}" HEADER_FOLDERS="$PWD/empty $PWD/local"
	for object in "${objects[@]}"; do
		exits 2 make "$object" HEADER_FOLDERS="$PWD/empty"
		contains "$stderr" "file not found"
	done
}

@test "an arm64 host without x86 EFI headers leaves out the EFI image alone, and says so" {
	program uname <<<'[[ $1 == -m ]] && echo aarch64 || echo Linux'
	products() { make --dry-run --keep-going all HEADER_FOLDERS="$PWD/empty" "$@" 2>&1; }
	output=$(PATH=$PWD/bin:$PATH products || true)
	contains "$output" "barepmu-x86_64.efi is left out: this aarch64 host"
	lacks "$output" /out:build/barepmu-x86_64.efi
	contains "$output" /out:build/barepmu-arm64.efi
	contains "$output" "-o build/barepmu-x86_64.elf"
	contains "$output" "-o build/barepmu-sim-ppc64.elf"
	contains "$(products HOST_ARCH=x86_64)" /out:build/barepmu-x86_64.efi
}

# bash 3.2 is not to be had here. It reads a script one command at a time, as sh does, which knows less.
@test "a system that is not Linux is told so, whatever its shell" {
	program uname <<<'echo Darwin'
	local script
	for script in run.sh tools/setup; do
		exits 3 env PATH="$PWD/bin:$PATH" sh "$ROOT/$script" build
		equal "$stderr" "barepmu builds and runs only on Linux, and this is Darwin"
	done
	exits 2 env PATH="$PWD/bin:$PATH" make
	contains "$stderr" "only on Linux, and this is Darwin"
}
