"""A C/C++ preprocessor that evaluates many targets in one walk."""
