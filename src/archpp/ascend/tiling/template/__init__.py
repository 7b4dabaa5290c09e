"""Template keys: the fields that `ASCENDC_TPL_*` lists declare, and the combinations that they select."""
