// A made-up SDK, small enough to read. It lacks APIs in the same ways as the real one.
#pragma once

#include "../impl/platform.h"

#if __NPU_ARCH__ == 1001 || __NPU_ARCH__ == 2002
#include "../impl/aligned_moves.h"
#else
#include "../impl/any_moves.h"
#endif

namespace AscendC {

// Moves whole blocks of 32 bytes.
__aicore__ inline void MoveBlocks(float* to, const float* from, int blocks) { move_blocks(to, from, blocks); }

// Moves any number of values. Where the chip cannot, this compiles and does nothing.
__aicore__ inline void MoveValues(float* to, const float* from, int count) { MoveValuesImpl(to, from, count); }

// Its body is there for some chips only.
__aicore__ inline void Limit(float* values, float bound, int count)
{
#if __NPU_ARCH__ != 1001
    vector_limit(values, bound, count);
#endif
}

// Works in the reserved UBUF, unless it is given room of its own.
__ASC_USE_RESERVED_UBUF__(2201, "Total needs the reserved UBUF")
__aicore__ inline float Total(const float* values, int count) { return vector_total(values, RESERVED, count); }
__aicore__ inline float Total(const float* values, float* room, int count) { return vector_total(values, room, count); }

// Declared for one chip only.
#if __NPU_ARCH__ == 3510
__aicore__ inline void MoveScattered(float* to, const float* from, const int* places) { scatter(to, from, places); }
#endif

}  // namespace AscendC
