/* An entry of the APIC's local vector table. The models see the guest's writes to LVTPC. */
#pragma once

#define APIC_LVTPC 0x340
#define LVT_MODE 0x700U
#define LVT_MASKED 0x10000U
