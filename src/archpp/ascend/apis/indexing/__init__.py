"""Build the SDK's index.

`indexer` walks the public `headers` once for all chips, and parses each distinct piece of text once.
`functions` joins prototypes to definitions, `steps` reduces each body to what decides whether it does
anything, and `endings` follows those steps through the calls. `overloads` and `names` write the result down.
"""
