// The least that CPU debug needs of the toolkit's header of this name: a CPU has no use for the qualifiers.
#pragma once

#define __aicore__
#define __global__
#define __gm__
