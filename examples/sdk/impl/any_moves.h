#pragma once

namespace AscendC {
__aicore__ inline void MoveValuesImpl(float* to, const float* from, int count)
{
    move_bytes(to, from, count * sizeof(float));
}
}  // namespace AscendC
