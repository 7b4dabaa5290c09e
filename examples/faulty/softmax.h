// Wrong on purpose, in four ways that a build for one chip does not notice. Run `archpp check` on it.
#ifndef EXAMPLES_SOFTMAX_H
#define EXAMPLES_SOFTMAX_H

#include "kernel_operator.h"

#if __NPU_ARCH__ == 3501
#define SOFTMAX_LANES 64
#else
#define SOFTMAX_LANES 8
#endif

#if __NPU_ARCH == 5102
#define SOFTMAX_NO_CUBE
#endif

#if DTYPE_X == DT_FLOAT16
#define SOFTMAX_WIDENS_INPUT
#endif

__ASC_USE_RESERVED_UBUF__(2201, 3510)
__aicore__ inline void SoftmaxInPlace(GM_ADDR x, uint32_t rows, uint32_t columns);

#endif
