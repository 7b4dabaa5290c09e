#pragma once

#define __aicore__ [aicore]
#define GM_ADDR unsigned char*

// On the device, assertions and marks expand to nothing.
#define ASCENDC_REPORT_NOT_SUPPORT(holds, what)
#define __ASC_USE_RESERVED_UBUF__(...)
