#!/usr/bin/env bash
# Usage: ./run.sh [OPTION]... [GLOB | FILE.pmu]... [-- QEMU-ARGUMENTS]
#
# Gets what is missing, builds, and runs `barepmu run` with these arguments. Only the report goes to standard output.
# docs/commands.md describes the options.

# This comes first, and in the oldest syntax, since macOS has bash 3.2.
[ "$(uname -s)" = Linux ] || { echo "barepmu builds and runs only on Linux, and this is $(uname -s)" >&2 && exit 3; }
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")
barepmu=$root/build/barepmu

# A question or a misspelt option must install nothing, not even the compiler that would build the program to answer it.
target='' previous=''
for word; do
	[[ $word != -- ]] || break
	[[ $previous != --target && $word != --target=* ]] || target=${word#--target=}
	previous=$word
	if [[ $word =~ ^(-h|--help|--version)$ ]]; then
		[[ ! -e $barepmu ]] || exec "$barepmu" run "$word"
		[[ $word != --version ]] || exec sed -n 's/^VERSION := /barepmu /p' "$root/Makefile"
		exec sed -n '2,/^$/s/^# \?//p' "$0"
	elif [[ $word == --* && ! -e $barepmu ]] && ! grep -rqF -e "{\"${word%%=*}\", ." "$root/host"; then
		printf 'run.sh: there is no option %q; see docs/commands.md\n' "$word" >&2
		exit 2
	fi
done

# The lock lets two runs start at once.
build() {
	flock "$root/Makefile" make --silent -C "$root" -j"$(nproc)" BUILD=build "$1" >&2 || {
		echo "run.sh: the build failed" >&2
		exit 3
	}
}

# A checkout that is read-only or another user's runs as it was built. barepmu refuses what is out of date there.
if [[ ! -e $barepmu || -w $root/build ]]; then
	"$root/tools/setup" build
	[[ -e $barepmu ]] || echo "run.sh: building" >&2
	build first-run
	# That built the image of the table's first row. A target of another architecture needs the rest, as kvm may.
	built=$(sed -n '/{ARCH("/{s/[^"]*"//; s/".*//; p; q}' "$root/lib/arch.c")
	[[ $("$barepmu" list targets --target "${target:-kvm}" 2>/dev/null) == *" $built "* ]] || build every-target
fi

# barepmu asks for QEMU once it has found the arguments good.
BAREPMU_SETUP=$root/tools/setup exec "$barepmu" run "$@"
