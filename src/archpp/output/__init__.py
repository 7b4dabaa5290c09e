"""Results as text, JSON, SARIF, CI annotations and HTML."""
