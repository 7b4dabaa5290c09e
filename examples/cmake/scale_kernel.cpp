#include "scale_kernel.h"

__ASC_USE_RESERVED_UBUF__(2201, 4001, "Multiply keeps its products in reserved UBUF")
__aicore__ inline int32_t Multiply(int32_t value, int32_t factor)
{
    return value * factor;
}

extern "C" __global__ __aicore__ void scale(__gm__ int32_t* values, __gm__ const ScaleTiling* tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    REGISTER_TILING_DEFAULT(ScaleTiling);
    if ASCEND_IS_AIC {
        return;
    }
    for (uint32_t index = 0; index < tiling->count; ++index) {
        if (TILING_KEY_IS(1)) {
            values[index] = Multiply(values[index], tiling->amount);
        } else if (TILING_KEY_IS(2)) {
            values[index] += tiling->amount;
        }
    }
}
