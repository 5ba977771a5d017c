# Bash completion for barepmu. Every name comes from the program itself.

_barepmu_names() { "$1" list "$2" 2>/dev/null | awk '{ print $1 }'; }

# PROGRAM COMMAND PREVIOUS-WORD WORD: prints the candidates. With none, bash offers files.
_barepmu_candidates() {
	case $3 in
	--target) _barepmu_names "$1" targets ;;
	--fault) _barepmu_names "$1" faults ;;
	--count) _barepmu_names "$1" events ;;
	--set) _barepmu_names "$1" keys | sed 's/$/=/' ;;
	--append) _barepmu_names "$1" options | sed 's/$/=/' ;;
	--host-kernel) echo 5.10 6.1 6.12 latest ;;
	--format) echo text json tap junit csv html script ;;
	--skip) _barepmu_names "$1" experiments ;;
	--expect | --log | --cpuid | --baseline | --qemu | --initrd | -o) ;;
	*)
		case $2:$4 in
		:-*) echo --help --version ;;
		:* | help:*) "$1" --help | awk '/^  [a-z]/ { print $1 } END { print "help" }' ;;
		*:-*) "$1" "$2" --help 2>/dev/null | awk '/^  -/ { print $1 } END { print "--help" }' ;;
		list:*) echo experiments targets faults events workloads keys options scripts registers ;;
		run:* | image:*)
			if [[ $3 == image ]]; then
				echo iso efi pxe disk kexec lava
			else
				_barepmu_names "$1" experiments
				_barepmu_names "$1" scripts
				compgen -f -X '!*.pmu' -- "$4"
			fi
			;;
		esac
		;;
	esac
}

_barepmu() {
	local line=${COMP_LINE:0:COMP_POINT} words word command='' done_part
	# Bash would also split at the colon of sim:intel.
	read -ra words <<<"$line"
	[[ $line == *' ' ]] && words+=('')
	((${#words[@]} > 2)) && command=${words[1]}
	word=${words[-1]##*,}
	mapfile -t COMPREPLY < <(compgen -W "$(_barepmu_candidates "$1" "$command" "${words[-2]}" "$word")" -- "$word")
	# What bash replaces starts after its last word break, which may lie before or after the last comma.
	done_part=${words[-1]%"${words[-1]##*[:=]}"}
	COMPREPLY=("${COMPREPLY[@]/#/${words[-1]%"$word"}}")
	COMPREPLY=("${COMPREPLY[@]#"$done_part"}")
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
	return 0
}

complete -o default -F _barepmu barepmu
