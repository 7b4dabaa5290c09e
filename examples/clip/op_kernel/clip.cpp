// It builds for both of its chips. On Ascend310P it never writes its result.
#include "kernel_operator.h"

using namespace AscendC;

class ClipKernel {
public:
    __aicore__ void Run(const float* x, float* y)
    {
        MoveBlocks(tile, x, TILE / 8);
        Limit(tile, Total(tile, TILE) / TILE, TILE);
        CopyOut(y);
    }

private:
    __aicore__ void CopyOut(float* y) { MoveValues(y, tile, TILE - 3); }

    static constexpr int TILE = 64;
    float tile[TILE];
};

extern "C" __global__ __aicore__ void clip(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    ClipKernel kernel;
    kernel.Run(reinterpret_cast<float*>(x), reinterpret_cast<float*>(y));
}
