- id: archpp
  name: archpp
  description: Check the macros and conditions of Ascend C sources on every target
  entry: archpp check --includers
  # What follows is a file, even if its name starts with a dash.
  args: ["--"]
  language: python
  # By name, because pre-commit has no file type for .asc and .cce.
  files: (?i)\.(h|hh|hpp|hxx|c|cc|cpp|cxx|asc|cce|inl|tpp)$|(^|/)archpp\.toml$
  # One process reads shared headers once, and archpp uses the other cores itself.
  require_serial: true
