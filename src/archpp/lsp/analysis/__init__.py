"""What the server's workers run. Results are plain data, since they leave the process."""
