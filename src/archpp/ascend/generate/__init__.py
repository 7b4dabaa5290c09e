"""Writing headers: from the architecture table, or by cutting down existing ones."""
