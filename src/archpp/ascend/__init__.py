"""What archpp knows of Ascend: chips, SDK layouts, tiling keys, reserved UBUF, core types."""
