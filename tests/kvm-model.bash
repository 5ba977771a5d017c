# Holds sim:kvm-amd and sim:kvm-intel to the verdicts of Linux's own KVM, check by check.

# The kernel that each model follows.
declare -gA MODELLED=([amd]=6.12 [intel]=6.1)

# Each function takes the vendor first.
stored_log() { echo "$ROOT/tests/fixtures/kvm-model/$1-${MODELLED[$1]}-watchdog.log"; }

listed_differences() { grep '^[^#]' "$ROOT/tests/fixtures/kvm-model/$1-differences.txt" | LC_ALL=C sort; }

# Prints "EXPERIMENT CHECK MODEL REAL" for each verdict of a real log that the model does not share. count.clocks makes
# its check steady-rate only if a host's interrupt has slowed a measurement, so a pass of that is left out.
differences_from() {
	local real model settings=()
	real=$(barepmu report --format json "$2")
	# Whether the guest sees PerfMonV2 depends on the QEMU that KVM serves.
	[[ $1 != amd ]] || settings=(--set "version=$(jq '.machine["pmu-version"] | tonumber + 1' <<<"$real")")
	model=$(barepmu run --target "sim:kvm-$1" --format json "${settings[@]}")
	jq -rs 'map([.experiments[] | {(.name + " result"): .status}, (.name as $name | .checks[]
			| select(.name != "steady-rate" or .status != "pass") | {($name + " " + .name): .status})] | add)
		| . as [$model, $real] | add | keys[] | select($model[.] != $real[.])
		| "\(.) \($model[.] // "absent") \($real[.] // "absent")"' <<<"$model$real"
}
