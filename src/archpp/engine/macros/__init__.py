"""Macros: their definitions, the table of all targets, and expansion."""
