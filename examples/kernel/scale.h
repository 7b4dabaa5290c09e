// y = x * factor, a tile at a time.
#ifndef EXAMPLES_SCALE_H
#define EXAMPLES_SCALE_H

#include "kernel_operator.h"

// A larger Unified Buffer holds a larger tile.
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
#define SCALE_TILE_BYTES (64 * 1024)
#elif defined(__NPU_ARCH__) && __NPU_ARCH__ == 2201
#define SCALE_TILE_BYTES (48 * 1024)
#else
#define SCALE_TILE_BYTES (16 * 1024)
#endif

#define SCALE_TILE_LENGTH(type) (SCALE_TILE_BYTES / sizeof(type))

struct ScaleTiling {
    uint32_t length;
    float factor;
};

template <typename T>
__aicore__ inline void ScaleTile(GM_ADDR x, GM_ADDR y, uint32_t start, uint32_t count, float factor);

// Rounds through scratch space, so it is an error to call it where the build gives that space up.
template <typename T>
__ASC_USE_RESERVED_UBUF__(2201, 3510, "ScaleTileRounded needs the reserved UBUF; use ScaleTile")
__aicore__ inline void ScaleTileRounded(GM_ADDR x, GM_ADDR y, uint32_t start, uint32_t count, float factor);

template <typename T>
__aicore__ inline void Scale(GM_ADDR x, GM_ADDR y, const ScaleTiling& tiling)
{
    constexpr uint32_t tile = SCALE_TILE_LENGTH(T);
    for (uint32_t start = 0; start < tiling.length; start += tile) {
        const uint32_t rest = tiling.length - start;
        ScaleTile<T>(x, y, start, rest < tile ? rest : tile, tiling.factor);
    }
}

#endif
