"""Which targets a change alters, and where.

A target differs if its tokens do. So each entry file that a change can reach is walked on both sides,
with the same targets. Lines, causes, keys and findings only explain that answer.
"""
