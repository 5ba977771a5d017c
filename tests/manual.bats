# The manual's links lead somewhere, and the tutorial does what it shows.
load common

@test "no link or anchor in the Markdown is dead" {
	exits 0 "$ROOT/tools/check-links" "$ROOT"/{,docs/}*.md
}

# shows PAGE'S-LINES REAL-LINES: a line "..." stands for any lines, and N for any number. A figure with a fraction or of
# 100 or more may be 1% out, since the compiler and the clock's calibration move those.
shows() {
	awk '
		function same(shown, real,   a, b, n, i) {
			gsub(/\(/, "( ", shown); gsub(/\(/, "( ", real)
			if ((n = split(shown, a)) != split(real, b)) return 0
			for (i = 1; i <= n; i++)
				if (a[i] "" != b[i] "" && !(a[i] == "N" && b[i] ~ /^[0-9]+$/) &&
				    !(a[i] ~ /^([0-9][0-9][0-9]+|[0-9]+\.[0-9]+)$/ && b[i] >= 0.99 * a[i] && b[i] <= 1.01 * a[i]))
					return 0
			return 1
		}
		FILENAME == ARGV[1] { real[++count] = $0; next }
		$0 == "..." { skipping = 1; next }
		{
			do found = ++at <= count && same($0, real[at]); while (!found && skipping && at < count)
			if (!found) { print "the page shows: " $0; bad = 1; exit }
			skipping = 0
		}
		END {
			if (!bad && !skipping && at < count) { print "the page lacks: " real[at + 1]; bad = 1 }
			exit bad
		}' "$2" "$1" || { cat "$2" && false; }
}

@test "output that differs from the page is noticed" {
	shows <(printf '%s\n' 'N passed' ... '1000 of 24' ...) <(printf '%s\n' '7 passed' a '1005 of 24' b)
	exits 1 shows <(echo '1000 of 24') <(echo '1020 of 24')
	exits 1 shows <(echo '1000 of 24') <(echo '1000 of 25')
	exits 1 shows <(echo 'N passed') <(echo 'none passed')
	exits 1 shows <(printf '%s\n' a c) <(printf '%s\n' a b c)
	exits 1 shows <(echo a) <(printf '%s\n' a b)
	exits 1 shows <(echo a) /dev/null
}

@test "the tutorial's commands print what it shows" {
	local shown
	# The real run.sh would also build, under the feet of other tests. tests/setup.bats covers that part of it.
	program run.sh <<<'exec build/barepmu run "$@"'
	mv bin/run.sh .
	ln -s "$BUILD" build
	awk '
		/^```.* file=/ { to = substr($2, 6); next }
		/^```console/ { console = 1; next }
		/^```/ { to = ""; console = 0 }
		console && /^\$ / { to = ++n ".shown"; printf "" >to; print substr($0, 3) " >" n ".real" >"commands"; next }
		to { print >to }' "$ROOT/docs/tutorial.md"
	PATH=${PATH#"$BUILD":} bash commands
	for shown in *.shown; do
		shows "$shown" "${shown%.shown}.real"
	done
}
