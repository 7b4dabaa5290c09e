// The kernel's entry. The host picks a tiling key for the data type, and the build compiles each key.
#include "scale.h"

#define KEY_FLOAT 1
#define KEY_HALF 2
#define KEY_BFLOAT16 3

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaleTiling);
    GET_TILING_DATA(data, tiling);

#if defined(__NPU_ARCH__) && (__NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510)
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
#endif
    // The cube core has no part in this.
    if ASCEND_IS_AIC {
        return;
    }

    if (TILING_KEY_IS(KEY_FLOAT)) {
        Scale<float>(x, y, data);
    } else if (TILING_KEY_IS(KEY_HALF)) {
        Scale<half>(x, y, data);
#if defined(__NPU_ARCH__) && (__NPU_ARCH__ == 2201 || __NPU_ARCH__ == 3510)
    } else if (TILING_KEY_IS(KEY_BFLOAT16)) {
        Scale<bfloat16_t>(x, y, data);
#endif
    }
}
