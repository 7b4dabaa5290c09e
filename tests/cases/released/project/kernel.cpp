#include "kernel_operator.h"
#include "sizes.h"
#include "alias/extra.h"
#define TWICE(x) (2 * (x))
#if __NPU_ARCH__ == 2201 && FROM_CONFIG
#define N 4
#elif __NPU_ARCH__ == 3501
#define N 8
#endif
#define WIDTH 64

__ASC_USE_RESERVED_UBUF__(2201, "needs scratch space") void Sort(GM_ADDR x);

extern "C" __global__ __aicore__ void kernel(GM_ADDR x) {
    if (TILING_KEY_IS(1)) {
        MY_LOG(0, "%d %d", TWICE(EXTRA));
    }
}
