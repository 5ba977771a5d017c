#!/usr/bin/env bats
# docs/experiments.md and the experiments' opening comments are held against the images.

load common

# The experiments of every image.
in_images() {
	local target
	for target in sim:intel sim:p5 sim:power9 qemu:arm64; do
		barepmu list --target "$target" experiments
	done | grep -oE '^[a-z]+\.[a-z0-9-]+' | sort -u
}

@test "the tables of docs/experiments.md have one row for each experiment, and no other" {
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	rows=$(sed -n '/^## Figures/q; s/^| `\([^`]*\)` |.*/\1/p' "$ROOT/docs/experiments.md" | sort)
	contains "$rows" count.exact
	equal "$rows" "$(in_images)"
}

@test "each experiment is named in the opening comment of its file" {
	local name file
	for name in $(in_images); do
		file=$(grep -rlzP "EXPERIMENT\(\s*\"\Q$name\E\"" "$ROOT/experiments")
		contains "$(sed '/\*\//q' "$file")" "$name"
	done
}
