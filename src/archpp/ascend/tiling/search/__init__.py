"""What the build sees of a kernel: its preprocessed lines, and the markers that tiling macros leave."""
