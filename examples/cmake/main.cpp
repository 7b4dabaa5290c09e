// Plays the device: runs the kernel as each core, with each tiling key.
#include <cstdio>
#include <initializer_list>

#include "scale_kernel.h"

int32_t g_coreType;
uint64_t g_tilingKey;

int main()
{
    for (int32_t core : {AscendC::AIC, AscendC::AIV}) {
        for (int key : {1, 2}) {
            g_coreType = core;
            g_tilingKey = key;
            int32_t values[] = {1, 2, 3};
            const ScaleTiling tiling{3, 10};
            scale(values, &tiling);
            const char* side = core == AscendC::AIC ? "cube" : "vector";
            std::printf("%s core, key %d: %d %d %d\n", side, key, values[0], values[1], values[2]);
        }
    }
}
