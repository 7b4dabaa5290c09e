"""What `archpp report` shows, as data."""
