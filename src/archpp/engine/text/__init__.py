"""A file as characters, tokens and linked directives. Nothing here knows a target."""
