#!/usr/bin/env bats
# barepmu compare, --baseline and --repeat.
# shellcheck disable=SC2154 # bats sets stderr

load common
load logs
load changes

setup() { enter_folder_of_logs; }

@test "a new failure is worse, a known one passes, and a mended one is better" {
	changes 0 "" pass.log pass.log
	changes 1 "worse count.exact instructions: pass > fail" pass.log fail.log
	changes 0 "known count.exact instructions: fail > fail" fail.log fail.log
	changes 0 "better count.exact instructions: fail > pass" fail.log pass.log
}

@test "a known failure that spreads to more cases is worse" {
	changes 1 "worse count.exact instructions: fail > fail" fail.log \
		<(records | with_status fail | sed 's/1 of 8/2 of 8/' | frame dddd fail)
}

@test "a warning that may be noise is worse only under --strict" {
	changes 0 "changed count.exact instructions: pass > warn" pass.log warn.log
	changes 1 "worse count.exact instructions: pass > warn" --strict pass.log warn.log
	changes 0 "known count.exact instructions: warn > warn" --strict warn.log warn.log
}

@test "what vanished or became a skip is worse" {
	changes 1 "worse count.exact branches: pass > absent" pass.log <(records | grep -v branches | frame dddd pass)
	changes 1 "worse overflow.once: pass > absent" pass.log <(records | head -8 | frame dddd pass)
	changes 1 "worse overflow.once: pass > skip" pass.log <(records | sed '10d; $s/pass/skip/' | frame dddd pass)
	changes 0 "changed overflow.once: absent > pass" <(records | head -8 | frame dddd pass) pass.log
}

@test "an access that no longer faults is no vanished check" {
	changes 0 "better count.exact no-fault: fail > absent" \
		<(records | sed '4a check count.exact 0 no-fault fail expected=a observed=b' | frame dddd fail) pass.log
}

@test "a warning that is no longer written is listed, and is not worse" {
	changes 0 "changed count.exact instructions: warn > absent" warn.log <(records | grep -v instructions | frame dddd pass)
}

@test "of an interrupt's costs, the round trip is judged closely, and its parts only when they rise by tens of microseconds" {
	for case in "1 worse round-trip" "0 changed return"; do
		read -r expected effect metric <<<"$case"
		local edit="s/cost.read/cost.interrupt/; s/rdmsr/$metric/"
		changes "$expected" "$effect cost.interrupt $metric: 100 [99, 101] > 200 [199, 201]" \
			<(records | sed "$edit" | frame aaaa pass) <(records | with_cost 200 199 201 | sed "$edit" | frame bbbb pass)
	done
	exits 1 barepmu compare <(records | sed s/cost.read/cost.handler/ | frame aaaa pass) \
		<(records | with_cost 41000 40000 42000 | sed s/cost.read/cost.handler/ | frame bbbb pass)
}

# priced NAME MEDIAN [VARIANT-MEDIAN]: a log whose costs name their copies, with a variant on instructions if given.
priced() {
	records | with_cost "$2" "$2" "$2" | sed "s/ rdmsr \(.*\)/ $1 \1 copies=4/" |
		sed "/^metric/{p; ${3:+s/ $1 / $1-on-instructions /; s/=$2:$2/=$3:$3/; s/median=$2/median=$3/; b}
			d}" | frame dddd pass
}

@test "a cost from before the method changed is held against the variant that kept the method" {
	local added="changed cost.read rdmsr-on-instructions: absent >"
	changes 0 "$added 100 [100, 100]" pass.log <(priced rdmsr 40 100)
	changes 1 "worse cost.read rdmsr: 100 [99, 101] > 150 [150, 150]; $added 150 [150, 150]" pass.log <(priced rdmsr 90 150)
	changes 1 "worse cost.read rdmsr: 40 [40, 40] > 90 [90, 90]" <(priced rdmsr 40 150) <(priced rdmsr 90 150)
}

@test "without such a variant a rise is worse and a fall is no gain, unless the route changed too" {
	changes 1 "worse cost.read rdmsr: 100 [99, 101] > 150 [150, 150]" pass.log <(priced rdmsr 150)
	changes 0 "changed cost.read rdmsr: 100 [99, 101] > 40 [40, 40]" pass.log <(priced rdmsr 40)
	changes 0 "changed cost.read rdmsr: 40 [40, 40] > 100 [99, 101]" <(priced rdmsr 40) pass.log
	unmask() { records | with_cost "$2" "$2" "$2" | sed "s/cost.read/cost.unmask/; 1s/$/ apic=$1/; /^metric/s/$/ $3/" | frame aaaa pass; }
	exits 0 barepmu compare <(unmask xapic 100) <(unmask x2apic 200 copies=4)
	exits 1 barepmu compare <(unmask x2apic 100 copies=4) <(unmask xapic 200 copies=4)
}

@test "a pool of boots has a p99 only if each of them has" {
	few() { records | sed "s/samples=101/samples=51/; 1s|\$| host.repeat=$1/2|" | frame "b$1" pass; }
	exits 0 barepmu report --format json <(few 1 && few 2)
	equal "$(json -c '.experiments[].metrics[] | [.samples, .p99]')" "[102,null]"
	exits 0 barepmu report --format json <(series 100 100)
	equal "$(json -c '.experiments[].metrics[] | [.samples, .p99]')" "[202,110]"
}

@test "a cost must rise beyond both the threshold and its interval" {
	changes 1 "worse cost.read rdmsr: 100 [99, 101] > 111 [110, 112]" pass.log <(costing 111 110 112)
	changes 0 "changed cost.read rdmsr: 100 [99, 101] > 110 [109, 111]" pass.log <(costing 110 109 111)
	changes 0 "" pass.log <(costing 150 101 200)
	changes 0 "better cost.read rdmsr: 100 [99, 101] > 50 [49, 51]" pass.log <(costing 50 49 51)
	exits 1 barepmu compare --threshold 2.5 pass.log <(costing 105 104 106)
	contains "$output" "cost.read rdmsr: 100 [99, 101] -> 105 [104, 106] (+5 ticks, +5.0%)"
	exits 2 barepmu compare --threshold much pass.log pass.log
}

@test "changes in identity and settings are listed, but not the jitter of the clock" {
	changes 0 "changed microcode: 0x1 > 0x2; changed host.kernel: absent > 6.9" pass.log \
		<(records | sed '1s/0x1/0x2/; 1s/2000000000/2000013000 host.kernel=6.9/' | frame dddd pass)
	equal "$(json '[.comparison.changes[].kind] | join(" ")')" "identity setting"
}

@test "where the host's Linux or QEMU came from is listed only if their versions do not tell it" {
	on() { records | sed "1s/\$/ $*/" | frame dddd pass; }
	changes 0 "changed host.kernel: 6.1.9 > 6.12.9" <(on host.kernel=6.1.9 host.kernel-from=6.1) <(on host.kernel=6.12.9)
	changes 0 "" <(on host.kernel=6.12.9 host.kernel-from=6.12) <(on host.kernel=6.12.9)
	changes 0 "changed host.kernel-from: absent > patched.deb" <(on host.kernel=6.12.9) \
		<(on host.kernel=6.12.9 host.kernel-from=patched.deb)
	changes 0 "changed host.qemu: 7.2 > 10.0" <(on host.qemu=7.2) <(on host.qemu=10.0 host.qemu-from=mine)
	changes 0 "changed host.qemu-from: absent > mine" <(on host.qemu=7.2) <(on host.qemu=7.2 host.qemu-from=mine)
}

@test "another PMU or environment is status 2, though compare still shows the changes" {
	for edit in s/intel-arch/amd/ s/=hardware/=virtual/; do
		records | sed "$edit" | frame dddd pass >other.log
		exits 2 barepmu compare pass.log other.log
		contains "$output" "NOT COMPARABLE"
		for format in tap junit json html; do
			exits 2 barepmu compare --format $format pass.log other.log
			contains "$output" "a different"
		done
		exits 2 barepmu report --baseline pass.log other.log
		contains "$stderr" "has a different"
	done
}

@test "a damaged log on either side is status 3" {
	sed 8d pass.log >damaged.log
	exits 3 barepmu compare damaged.log pass.log
	exits 3 barepmu compare pass.log damaged.log
	exits 3 barepmu report --baseline damaged.log pass.log
	contains "$stderr" "cannot serve as a baseline"
}

@test "every format shows a regression, and TAP and JUnit let a known failure pass" {
	for format in "${FORMATS[@]}"; do
		exits 1 barepmu report --format "$format" --baseline pass.log <(costing 200 199 201)
		contains "$output" "+100.0%"
	done
	barepmu report --format tap --baseline fail.log fail.log >report.tap
	exits 0 prove -e cat report.tap
	exits 0 barepmu report --format junit --baseline fail.log fail.log
	contains "$output" 'failures="0" errors="0" skipped="1"'
}

@test "the interval of a series spans its boots" {
	series 100 125 90 >series.log
	exits 0 barepmu report --format json series.log
	equal "$(json -c '[.boot.pooled, (.experiments[1].metrics[0] | .median, .ci, .samples)]')" "[3,100,[90,125],303]"
	changes 0 "" series.log <(costing 120 119 121)
	exits 1 barepmu compare series.log <(series 130 131 140)
}

@test "one failing or missing boot spoils a series" {
	exits 1 barepmu report <(series 100 100 | head -14 && records | with_status fail | sed '1s|$| host.repeat=2/2|' | frame b2 fail)
	exits 3 barepmu report <(series 100 100 100 | sed 15,28d)
	contains "$output" "only 2 of the 3 boots"
}

@test "on the simulator, run --baseline passes a noisy twin and catches a slower RDMSR" {
	exits 0 barepmu run --target sim:intel --set rdpmc=900,rdmsr=1200,noise=1 --repeat 2 --log good.log cost.read
	exits 0 barepmu run --target sim:intel --set rdpmc=900,rdmsr=1200,noise=7 --baseline good.log cost.read
	exits 1 barepmu run --target sim:intel --set rdpmc=900,rdmsr=1380,noise=9 --baseline good.log cost.read
	contains "$output" "WORSE    cost.read rdmsr:"
}

@test "the commands of the CI examples work" {
	mkdir -p barepmu/build ci
	ln -s "$BUILD/barepmu" barepmu/build/
	printf '#!/bin/sh\nexec barepmu run "$@" cost.read\n' >barepmu/run.sh
	chmod +x barepmu/run.sh
	exits 0 barepmu/run.sh --target sim:intel --log ci/pmu-baseline.log
	for example in "$ROOT"/docs/ci/*.yml; do
		rm -f pmu.*
		TARGET=$(sed -n 's/^ *TARGET: //p' "$example") bash -ec "$(sed -n 's/^ *\(run:\|-\) \(barepmu\/\)/\2/p' "$example")"
		contains "$(<pmu.html)" "no regression against pmu-baseline.log"
	done
}
