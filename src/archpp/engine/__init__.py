"""A C/C++ preprocessor that evaluates many targets in one walk. It knows nothing of Ascend."""
