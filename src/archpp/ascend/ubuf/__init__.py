"""The marks on functions that use reserved UBUF."""
