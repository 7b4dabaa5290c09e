"""The walk through a file and its includes."""
