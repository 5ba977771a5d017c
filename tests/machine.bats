#!/usr/bin/env bats
# The machine as found: its console, screen, clocks and firmware, and how a run ends.

load common
load lab

# uart_at PORT: a UART that logs there, and traces its registers.
uart_at() {
	UART=(-chardev "file,id=line,path=serial.log" -device "isa-serial,chardev=line,iobase=$1,irq=5"
		-trace serial_update_parameters -trace serial_write -trace serial_read -D trace.log)
}

line_settings() { sed -n 's/.*serial_update_parameters //p' trace.log | tail -n 1; }

# Prints "read|write REGISTER VALUE" for each, whichever way this QEMU words its trace.
accesses() { sed -nE 's/.*serial_(read|write) .*0x(..).*0x(..)$/\1 \2 \3/p' trace.log; }

# spcr ADDRESS-STRUCTURE BAUD-CODE
spcr() {
	{ bytes "00 000000 $1 00 00 00000000 $2" && head -c 21 /dev/zero; } >spcr.bin
	SPCR=(-acpitable "sig=SPCR,rev=2,data=spcr.bin")
}

# QEMU's PC has no UART in memory. Plain RAM with the status "ready" stands in, and keeps the last value of each register.
registers_in_memory() {
	watch_pc "grep -q shutdown monitor.log" $'info status\npmemsave 0x8000000 32 registers.bin' -no-shutdown \
		-device "loader,addr=$((0x8000000 + 5 * $1)),data=0x60,data-len=1" \
		-kernel "$KERNEL" -append "run=info.pmu end=poweroff $2" "${@:3}"
	od -An -v -tx"$1" -w32 -N $((5 * $1)) registers.bin | xargs
}

@test "console= names a port, a baud rate and a clock; the UART is set up in full and asked before its FIFO is filled" {
	uart_at 0x2a0
	boot console=io,0x2a0,19200,3686400 "${UART[@]}"
	equal "$(machine console console-from)" "io,0x2a0,19200 option"
	# QEMU's UART has half that clock.
	equal "$(line_settings)" "baudrate=9600 parity='N' data=8 stop=1"
	contains "$(accesses | grep write | head -n 9 | xargs)" "write 01 00 write 02 07 write 04 03 write 00 54"
	# The most bytes written after one sight of an empty FIFO, and all that were.
	equal "$(accesses | sed -n '/write 04/,$p' | awk '/read 05 [26]0/ { burst = 0 } /write 00/ { all++; if (++burst > most) most = burst }
		END { print most, all }')" "16 $(wc -c <serial.log)"
}

@test "keep leaves the firmware's baud rate" {
	uart_at 0x2f8
	boot console=ttyS1,keep "${UART[@]}"
	equal "$(machine console)" "io,0x2f8,keep"
	contains "$(line_settings)" baudrate=9600
}

@test "a UART in memory is driven at its register width" {
	equal "$(registers_in_memory 4 console=mmio32,0x8000000)" "0000000a 00000000 00000007 00000003 00000003"
	rm monitor.log
	equal "$(registers_in_memory 1 console=mmio,0x8000000,keep)" "0a 00 07 03 03"
}

@test "ACPI's SPCR comes before the BIOS data area, for a port and for memory" {
	spcr "01 08 00 01 a002000000000000" 06
	uart_at 0x2a0
	boot "" -serial file:com1.log "${UART[@]}" "${SPCR[@]}"
	equal "$(machine console console-from)" "io,0x2a0,57600 spcr"
	contains "$(line_settings)" baudrate=57600
	[[ ! -s com1.log ]]
	spcr "00 20 00 03 0000000800000000" 07
	equal "$(registers_in_memory 4 "" "${SPCR[@]}")" "0000000a 00000000 00000007 00000003 00000003"
}

@test "a UART that SPCR calls one byte wide is tried at four, if it does not answer" {
	spcr "00 08 00 00 0000000800000000" 07
	equal "$(registers_in_memory 4 "" "${SPCR[@]}" -device loader,addr=0x8000005,data=0xff,data-len=1)" \
		"0000000a 00000000 00000007 00000003 00000003"
}

@test "without COM1 the BIOS data area tells, and an option that leads nowhere is noted" {
	uart_at 0x3e8
	boot console=mmio32,0xfffffffff000 "${UART[@]}"
	equal "$(machine console console-from)" "io,0x3e8,115200 bios"
	grep -q 'no UART answers there' serial.log
}

@test "a mistake in console= is refused on the console that is found" {
	pc "${SERIAL[@]}" -kernel "$KERNEL" -append "console=ttyS0,100000 end=poweroff"
	report 2
	grep -q "refused .*cannot give that baud rate" serial.log
}

@test "a UART that never has room does not stop the run" {
	pc -icount shift=7 -kernel "$KERNEL" -append "console=mmio,0x8000000 run=info.pmu end=poweroff"
}

@test "pace= holds the bytes back" {
	local start=$EPOCHREALTIME
	boot pace=2000 "${SERIAL[@]}"
	((${EPOCHREALTIME/[.,]/} - ${start/[.,]/} >= $(wc -c <serial.log) * 1000000 * 9 / 10 / 2000))
}

@test "the log is ASCII with CR LF, and reprint= repeats it for a console that missed the start" {
	boot "reprint=2 reprint-after=0" "${SERIAL[@]}"
	equal "$(LC_ALL=C grep -cv $'^[ -~]*\r$' serial.log)" 0
	equal "$(sort serial.log | uniq -c | awk '{ print $1 }' | sort -u)" 3
	head -c $(($(wc -c <serial.log) * 2 / 3)) serial.log | tail -c +700 >late.log
	report 4 late.log
}

@test "reprint= leaves memory for a script's asm, and keeps a long log whole" {
	printf 'experiment a\nexpect count("instructions", asm("addi 4,4,1")) == 1\n' >a.pmu
	on sim:power9 0 --append "reprint=1 reprint-after=0" a.pmu
	pc -kernel "$KERNEL" -append "reprint=1 reprint-after=0 cpu=all run=register.*,count.*,overflow.* end=poweroff" \
		-smp 8 "${SERIAL[@]}"
	(($(wc -c <serial.log) > 2 * 64 * 1024))
	equal "$(sort serial.log | uniq -c | awk '{ print $1 }' | sort -u)" 2
}

@test "with no serial line, the VGA text screen ends on the costs and the verdict" {
	printf 'experiment doubtful\nexpect 1 == 2\n' >a.pmu
	watch_pc "tr -d '\\7' <screen.bin | grep -q verdict:" "pmemsave 0xb8000 4000 screen.bin" -device VGA \
		"${SIMULATOR[@]}" -kernel "$BUILD/barepmu-sim-x86.elf" -append "model=intel rdpmc=37" \
		-initrd "$KERNEL run=cost.read,,script.*,a.pmu"
	screen=$(tr -d '\7' <screen.bin | tr -s ' ')
	contains "$screen" "barepmu: simulated machine, PMU intel-arch"
	contains "$screen" "fail script.doubtful on CPU 0 rdpmc 37 ticks"
	contains "$screen" "verdict: fail (1 pass, 0 warn, 1 fail, 0 error, 0 skip)"
}

@test "with a serial line too the verdict stays on the screen, and then the machine reboots" {
	local both=("${SERIAL[@]}" -device VGA -kernel "$KERNEL" -append "run=info.pmu end=reboot")
	watch_pc "tr -d '\\7' <screen.bin | grep -q 'verdict:.*reboot in'" "pmemsave 0xb8000 4000 screen.bin" "${both[@]}"
	pc "${both[@]}" -icount shift=10
}

@test "only a machine that shows no sign of an emulator is called hardware" {
	local hidden=(-cpu "qemu64,-hypervisor,tcg-cpuid=off,model-id=Acme") renamed=(-smbios "type=0,vendor=Acme" -smbios "type=1,manufacturer=Acme")
	boot "" "${SERIAL[@]}" "${hidden[@]}" "${renamed[@]}"
	equal "$(machine environment)" hardware
	boot host.target=qemu:x86 "${SERIAL[@]}" "${hidden[@]}" "${renamed[@]}"
	grep -q environment=virtual serial.log
	boot "" "${SERIAL[@]}" "${hidden[@]}"
	grep -q environment=virtual serial.log
	boot "" "${SERIAL[@]}" -cpu qemu64,-hypervisor,model-id=Acme "${renamed[@]}"
	grep -q environment=virtual serial.log
}

@test "the log names the board, the firmware and the microcode, and no serial number" {
	boot "" "${SERIAL[@]}" -cpu qemu64,vendor=GenuineIntel,family=6,ucode-rev=0x2b00000000 \
		-smbios type=0,vendor=Acme,version=1.7,date=01/02/2020 -smbios type=2,manufacturer=Acme,product=B7,serial=SECRET \
		-M pc,smbios-entry-point-type=64
	equal "$(machine firmware board microcode)" "Acme 1.7 01/02/2020 Acme B7 0x2b"
	lacks "$output" SECRET
}

@test "the TSC's rate comes from the PIT, or without one from ACPI's timer" {
	for case in on:pit off:acpi-timer; do
		boot "" "${SERIAL[@]}" -M "pc,pit=${case%:*}" -icount shift=0,sleep=off -bios qboot.rom
		equal "$(machine ticks-from)" "${case#*:}"
		equal "$(json '.machine["ticks-per-second"] | tonumber / 1e7 | round')" 100
	done
}

@test "NULL stays unmapped on a PC whose TSC is measured by ACPI's timer, which is at a low port" {
	pc "${SERIAL[@]}" -M pc,pit=off -bios qboot.rom -kernel "$BUILD/aborts-x86_64.elf" -append "run=slip.load end=reboot"
	grep -q ticks-from=acpi-timer serial.log
	grep -q 'result slip.load .*NULL pointer' serial.log
}

@test "under KVM the TSC's rate comes from CPUID" {
	need_kvm
	grep -qw nonstop_tsc /proc/cpuinfo || skip "QEMU tells the rate only of an invariant TSC"
	boot run=info.pmu "${SERIAL[@]}" -accel kvm -cpu host,pmu=off,+invtsc
	equal "$(machine ticks-from)" cpuid
}

@test "end= powers off or reboots each kind of machine, from both kernels" {
	for machine in pc q35 microvm,rtc=on; do
		for ending in poweroff:1 reboot:0; do
			image=$BUILD/barepmu-$([[ $machine == pc ]] && echo i586 || echo x86_64).elf
			pc "${SERIAL[@]}" -M $machine -kernel "$image" -append "run=info.pmu end=${ending%:*}" \
				-trace qemu_system_shutdown_request -D trace.log
			report 4
			equal "$machine $(grep -c shutdown_request trace.log)" "$machine ${ending#*:}"
		done
	done
}

@test "with no ACPI it runs on one CPU, and says that it cannot power off" {
	watch_pc "grep -q 'ACPI does not power' serial.log" "info status" "${SERIAL[@]}" -M pc,acpi=off -smp 2 \
		-kernel "$KERNEL" -append "run=info.self-test end=poweroff"
	report 4
	equal "$(machine cpus)" 1
}

@test "with too little memory for all CPUs, those that fit run and the rest are named" {
	boot cpu=all "${SERIAL[@]}" -m 4 -smp 16 -bios qboot.rom
	equal "$(json '.machine | (.cpus | tonumber) + (.["cpus-missing"] | tonumber)')" 16
	grep -q 'did not start: there is no memory left' serial.log
}
