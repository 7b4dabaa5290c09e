"""compile_commands.json: how the build compiles each file. Its commands are read, never run."""
