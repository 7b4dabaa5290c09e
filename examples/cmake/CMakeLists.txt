# Generates the macro headers as part of the build, and runs a kernel on the CPU with them:
#
#   cmake -S examples/cmake -B build && cmake --build build && build/scale
cmake_minimum_required(VERSION 3.20)
project(archpp_example CXX)

find_program(ARCHPP archpp REQUIRED)
set(NPU_ARCH 4001 CACHE STRING "One of the architectures in archpp.toml")

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")

# archpp rewrites only what changed, so the build must know that a shared file can change alone.
set(shared all.h core_type.h platform.h preprocessor.h reserved_ubuf.h tiling.h)
list(TRANSFORM shared PREPEND "${generated}/common/")

add_custom_command(
    OUTPUT "${generated}/asc_macros.h"
    BYPRODUCTS ${shared}
    COMMAND "${ARCHPP}" generate -o "${generated}" --depfile "${generated}.d"
            --config "${CMAKE_CURRENT_SOURCE_DIR}/archpp.toml" --cc "${CMAKE_CXX_COMPILER}"
    DEPFILE "${generated}.d"
    COMMENT "Generating the Ascend macro headers"
    VERBATIM)
add_custom_target(macro_headers DEPENDS "${generated}/asc_macros.h")

add_executable(scale main.cpp scale_kernel.cpp)
add_dependencies(scale macro_headers)
target_compile_features(scale PRIVATE cxx_std_17)
target_compile_definitions(scale PRIVATE ASCENDC_CPU_DEBUG=1 "__NPU_ARCH__=${NPU_ARCH}")
target_include_directories(scale PRIVATE "${generated}" stub)
