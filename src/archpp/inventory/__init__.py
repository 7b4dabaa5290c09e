"""What `keys`, `ubuf` and `report` list. They build on the walks and the rules of `check`."""
