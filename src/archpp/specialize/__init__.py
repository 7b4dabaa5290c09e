"""Cut existing files down to chosen targets.

The rest of archpp counts a name that nobody defined as 0. Here it is *open*: the build that later compiles
the result may give it any value. So each file is traced once per target, keeping for every name the set of
definitions that it may have, and only what comes out the same for all of those, on all targets, is cut.
The ordinary engine then compares the result with the original.
"""
