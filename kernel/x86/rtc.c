#include "kernel/x86/rtc.h"

#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/platform.h"

#define RTC_INDEX 0x70
#define RTC_DATA 0x71
#define RTC_UPDATE_READS 3000

u8 rtc_read(u8 index)
{
	port_out(RTC_INDEX, index);
	return port_in(RTC_DATA);
}

void rtc_write(u8 index, unsigned value)
{
	port_out(RTC_INDEX, index);
	port_out(RTC_DATA, (u8)value);
}

unsigned rtc_decode(u8 value, bool binary)
{
	return binary ? value : (value >> 4) * 10U + (value & 15U);
}

unsigned rtc_encode(unsigned value, bool binary)
{
	return binary ? value : (value / 10) << 4 | value % 10;
}

/* The time cannot be read for up to 2 ms of each second. A missing clock reads as all ones, and so as updating. */
bool rtc_wait_for_steady_time(void)
{
	u64 start = ticks_now();

	if (rtc_read(RTC_REG_B) == 0xff)
		return false;
	while (rtc_read(RTC_REG_A) & RTC_UIP) {
		if (ticks_now() - start > ticks_in_microseconds(200000))
			return false;
		ticks_wait(ticks_in_microseconds(50));
	}
	return true;
}

/* This runs before the TSC's rate is known, so it waits out an update by reads, each of which takes a microsecond. */
void rtc_read_date(void)
{
	static const u8 fields[] = {RTC_YEAR, RTC_MONTH, RTC_DAY, RTC_HOURS, RTC_MINUTES, RTC_SECONDS};
	const u8 mode = rtc_read(RTC_REG_B);
	u32 date[ARRAY_SIZE(fields)];

	for (unsigned i = 0; i < RTC_UPDATE_READS && mode != 0xff && rtc_read(RTC_REG_A) & RTC_UIP; i++)
		;
	for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
		u8 value = rtc_read(fields[i]);

		date[i] = rtc_decode(value, mode & RTC_DM);
		if (fields[i] == RTC_HOURS && !(mode & RTC_24H))
			date[i] = rtc_decode(value & (RTC_PM - 1), mode & RTC_DM) % 12 + (value & RTC_PM ? 12 : 0);
	}
	date[0] += 2000;
	machine_set_date(date);
}
