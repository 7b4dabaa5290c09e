"""The language server, through its protocol and in real editors."""
