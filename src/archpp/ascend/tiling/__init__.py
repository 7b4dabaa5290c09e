"""Tiling keys as the vendor build finds them."""
