"""Read an operator's definition without compiling it.

A definition is a constructor that calls the vendor's `OpDef` interface. `program` indexes the preprocessed
file, `interpreter` follows the constructor through the plain C++ that definitions are written in, and
`opdef` stands in for the interface and records the calls. Nothing is guessed: what is not understood raises
`NotUnderstoodError`, which costs the rows if only an operand's list needs it, and else the whole definition.
"""
