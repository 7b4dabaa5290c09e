"""What source says, read once for all rules: conditions, guards, brackets and declarations."""
