"""Views of one walk: expansions, definitions, and which targets compile a line."""
