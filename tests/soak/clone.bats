# What a newcomer does with a clone of the last commit.
# shellcheck disable=SC2154 # bats sets output
load ../common
load ../lab
load ../nested

# Not in bats' own folder, which another user cannot enter.
setup_file() {
	git -C "$ROOT" rev-parse HEAD >/dev/null || skip "this is not a git checkout"
	OUTSIDE=$(mktemp -d)
	export OUTSIDE
	chmod 755 "$OUTSIDE"
	cd "$OUTSIDE" || return
	git clone -q "file://$ROOT" one
	make -s -C one -j"$(nproc)" deb
	make -s -C one install PREFIX="$OUTSIDE/prefix"
	dpkg-deb --extract one/build/barepmu_*.deb package
	mv one moved
	mkdir -m 777 home
}

teardown_file() { [[ -z ${OUTSIDE-} ]] || rm -rf "$OUTSIDE"; }

@test "a clone runs, and two builds of it are byte-identical" {
	(umask 077 && git clone -q "file://$ROOT" 'another, elsewhere')
	exits 0 'another, elsewhere/run.sh' --target sim:intel --format json cost.read
	equal "$(status_of cost.read)" pass
	(umask 077 && TZ=Pacific/Auckland LC_ALL=C make -s -C 'another, elsewhere' deb)
	local file
	for file in "$OUTSIDE"/moved/build/barepmu*; do
		cmp "$file" "another, elsewhere/build/${file##*/}"
	done
}

# as_user PREFIX ARGUMENT...: runs the barepmu that is installed there, without privilege and from an empty home.
as_user() {
	local drop=()
	((EUID)) || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	"${drop[@]}" env -u TMPDIR -u XDG_CACHE_HOME -C "$OUTSIDE/home" HOME="$OUTSIDE/home" "$1/bin/barepmu" "${@:2}"
}

# does_the_main_jobs PREFIX NESTED-TARGET
does_the_main_jobs() {
	need_x86_host
	need_debian_kernels
	printf '%s\n' 'experiment mine' 'expect count("instructions", asm("nop; nop")) == 2' >"$OUTSIDE/home/mine.pmu"
	exits 0 as_user "$1" run --target sim:amd --format json count.exact exact-loop.pmu mine.pmu
	equal "$(status_of count.exact) $(status_of script.mine)" "pass pass"
	exits 0 as_user "$1" run --target "$2" --format json count.exact
	equal "$(machine hypervisor) $(status_of count.exact)" "KVMKVMKVM pass"

	write_script "$OUTSIDE/home/a.pmu"
	exits 0 as_user "$1" image efi -o stick.img a.pmu
	uefi
	stick "$OUTSIDE/home/stick.img"
	pc "${SERIAL[@]}" "${UEFI[@]}" "${STICK[@]}"
	report 0
	equal "$(machine route) $(median_of script.carried answer)" "uefi 42"
}

@test "what make install leaves serves an ordinary user, without the clone" {
	does_the_main_jobs "$OUTSIDE/prefix" nested:kvm-amd
}

@test "so does the Debian package" {
	does_the_main_jobs "$OUTSIDE/package/usr" nested:kvm-intel
}
