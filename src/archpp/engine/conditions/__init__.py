"""The conditions of `#if`: their grammar and arithmetic, and the targets on which each holds."""
