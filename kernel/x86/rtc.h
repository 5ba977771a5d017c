/* The PC's real-time clock, an MC146818. */
#pragma once

#include "lib/types.h"

#define RTC_SECONDS 0
#define RTC_ALARM_SECONDS 1
#define RTC_MINUTES 2
#define RTC_ALARM_MINUTES 3
#define RTC_HOURS 4
#define RTC_ALARM_HOURS 5
#define RTC_DAY 7
#define RTC_MONTH 8
#define RTC_YEAR 9
#define RTC_REG_A 0xa
#define RTC_REG_B 0xb
#define RTC_REG_C 0xc
#define RTC_UIP 0x80
#define RTC_RS 0x0f
#define RTC_RS_8192_HZ 3
#define RTC_DM 0x04
#define RTC_24H 0x02
#define RTC_PM 0x80
#define RTC_PIE_AIE_UIE 0x70
#define RTC_PIE 0x40
#define RTC_AIE 0x20
#define RTC_PF 0x40
#define RTC_AF 0x20

u8 rtc_read(u8 index);
void rtc_write(u8 index, unsigned value);
/* A time is in BCD, unless RTC_DM says binary. */
unsigned rtc_decode(u8 value, bool binary);
unsigned rtc_encode(unsigned value, bool binary);
/* Returns false if there is no clock. */
bool rtc_wait_for_steady_time(void);
