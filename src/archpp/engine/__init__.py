"""A C/C++ preprocessor that evaluates many targets in one walk.

`preprocessor` is the way in, and `facts` what comes out. `text` scans each file once. `walking` goes through
its directives, and asks `conditions` who takes a branch and `macros` what text expands to. `replay` spares
it the headers that it has been through before.
"""
