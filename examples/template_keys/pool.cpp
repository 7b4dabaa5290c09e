// A kernel with template keys: the build instantiates it once for each selected combination.
#include "kernel_operator.h"
#include "pool_tiling_key.h"

template <typename T, uint32_t WINDOW, bool PADDED>
__aicore__ inline void Pool(GM_ADDR x, GM_ADDR y, GM_ADDR tiling);

template <typename T, uint32_t WINDOW, bool PADDED>
__global__ __aicore__ void pool(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    Pool<T, WINDOW, PADDED>(x, y, tiling);
}
