"""A C/C++ preprocessor and validator for Ascend C kernels that evaluates every target at once."""
