from pathlib import Path

import pytest

from archpp.engine.walk import Walk


@pytest.fixture
def walked(monkeypatch):
    """The names of the files walked so far."""
    names, walk = [], Walk._walk

    def recording(self, frame, mask):
        names.append(Path(frame.source.path).name)
        walk(self, frame, mask)

    monkeypatch.setattr(Walk, "_walk", recording)
    return names
