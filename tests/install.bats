# make install and make deb, used away from the checkout; the man page and completion.
# shellcheck disable=SC2016,SC2154 # mock programs are quoted; bats sets stderr
load common

# -o all: the tests that run beside these must not have their images rebuilt.
make_here() { make --silent -C "$ROOT" -o all BUILD="$BUILD" "$@"; }

works_from() {
	mkdir -p elsewhere
	ln -sf "$1/bin/barepmu" elsewhere/linked
	exits 0 elsewhere/linked run --target sim:intel --format json exact-loop.pmu cost.read
	equal "$(json '[.experiments[].status] | unique | join(" ")')" pass
	equal "$(elsewhere/linked list targets)" "$(barepmu list targets)"
	equal "$(elsewhere/linked list scripts)" "$(barepmu list scripts)"
	exits 0 elsewhere/linked image kexec -o elsewhere/image exact-loop.pmu
	cmp elsewhere/image/barepmu-x86_64.bzimage "$BUILD/barepmu-x86_64.bzimage"
}

@test "an installed barepmu finds its images, scripts and plugin, and uninstalls" {
	make_here install DESTDIR="$PWD/stage, here" PREFIX=/opt/pmu
	mkdir "stage, here/opt/pmu/bin/scripts" # the user's own
	works_from "$PWD/stage, here/opt/pmu"
	rm "stage, here/opt/pmu/lib/barepmu/barepmu-sim-plugin.so"
	exits 3 elsewhere/linked run --target sim:intel cost.read
	contains "$stderr" "barepmu-sim-plugin.so is in neither ./ nor ../lib/barepmu/"
	rm -r "stage, here/opt/pmu/share/barepmu/scripts"
	exits 3 elsewhere/linked list scripts
	contains "$stderr" "scripts is in neither ../share/barepmu/ nor ../"
	make_here uninstall DESTDIR="$PWD/stage, here" PREFIX=/opt/pmu
	equal "$(find "stage, here" ! -type d)" ""
}

@test "the Debian package holds a working barepmu" {
	command -v dpkg-deb >/dev/null || skip "this is not Debian or Ubuntu"
	make_here deb DEB_ROOT="$PWD/staging" DEB_FOLDER="$PWD"
	equal "$(dpkg-deb --field barepmu_*.deb Package)" barepmu
	dpkg-deb --extract barepmu_*.deb root
	works_from "$PWD/root/usr"
	[[ -s root/usr/share/man/man1/barepmu.1.gz && -s root/usr/share/bash-completion/completions/barepmu ]]
	exits 0 "$ROOT/tools/check-links" root/usr/share/doc/barepmu/{,docs/}*.md
}

@test "the Debian package passes lintian, and names the maintainer that it is given" {
	local maintainer="Jo O'Brien & Co <jo@example.invalid>"
	need_package lintian
	make_here deb DEB_ROOT="$PWD/staging" DEB_FOLDER="$PWD" MAINTAINER="$maintainer"
	equal "$(dpkg-deb --field barepmu_*.deb Maintainer)" "$maintainer"
	exits 0 lintian --fail-on error,warning barepmu_*.deb
}

@test "the man page formats without a warning, and has every command's options" {
	need_package groff-base
	exits 0 groff -man -ww -Tascii -P-cbou "$BUILD/barepmu.1"
	equal "$stderr" ""
	contains "$output" "barepmu capture"
	contains "$output" "--bisect"
	contains "$output" "--initrd FILE"
}

# offers LINE: what Tab would offer at its end.
offers() {
	COMP_LINE=$1 COMP_POINT=${#1} bash -c 'source "$0"; _barepmu barepmu; echo "${COMPREPLY[*]}"' "$ROOT/tools/completion.bash"
}

@test "completion offers commands, options, targets, experiments, keys and scripts" {
	touch mine.pmu mine.txt
	equal "$(offers 'barepmu ru')" run
	equal "$(offers 'barepmu run --bis')" --bisect
	equal "$(offers 'barepmu run --target sim:am')" amd
	equal "$(offers 'barepmu run --target kv')" kvm
	equal "$(offers 'barepmu run cost.rea')" cost.read
	equal "$(offers 'barepmu run --set skid=9,rdp')" 9,rdpmc=
	equal "$(offers 'barepmu run min')" mine.pmu
	equal "$(offers 'barepmu list wo')" workloads
	equal "$(offers 'barepmu list sc')" scripts
	equal "$(offers 'barepmu run exact-l')" exact-loop.pmu
	equal "$(offers 'barepmu he')" help
	equal "$(offers 'barepmu help cap')" capture
	equal "$(offers 'barepmu report lo')" ""
}
