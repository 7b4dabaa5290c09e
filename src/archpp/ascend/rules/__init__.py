"""The rules that hold for Ascend C only, by family."""
