"""What the user asked for: archpp.toml, compiler flags, compilation databases, files."""
