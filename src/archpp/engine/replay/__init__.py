"""What including a header did, kept so that it need not be walked again."""
