#pragma once

#include "asc_macros.h"

struct ScaleTiling {
    uint32_t count;
    int32_t amount;
};

// Key 1 multiplies each value by the amount; key 2 adds the amount.
extern "C" __global__ __aicore__ void scale(__gm__ int32_t* values, __gm__ const ScaleTiling* tiling);
