"""C++ after preprocessing: declarations, the uses of names, and what a kernel reaches."""
