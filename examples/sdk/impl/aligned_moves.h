#pragma once

namespace AscendC {
__aicore__ inline void MoveValuesImpl(float* to, const float* from, int count)
{
    ASCENDC_REPORT_NOT_SUPPORT(false, "MoveValues");
}
}  // namespace AscendC
