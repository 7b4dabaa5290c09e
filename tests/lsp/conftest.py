"""One server serves most tests, as it would a day's work. Each test has a folder of its own."""

import pytest

from .client import Client, plain_environment


@pytest.fixture(scope="package")
def shared_client(tmp_path_factory):
    home = tmp_path_factory.mktemp("editor")
    with Client(home, plain_environment(home / "cache")) as client:
        yield client


@pytest.fixture
def edit(shared_client, write):
    """`edit("a.h", text)` saves a file and opens it."""
    buffers = []

    def open_file(name, text):
        buffers.append(shared_client.open(write(name, text)))
        return buffers[-1]

    yield open_file
    for buffer in buffers:
        buffer.close()
    shared_client.command("archpp.chooseTarget", None)


@pytest.fixture
def start(tmp_path):
    """`with start(*options) as client` runs a server of the test's own."""

    def start_server(*options, variables=(), **offer):
        return Client(tmp_path, plain_environment(tmp_path / ".cache", **dict(variables)), *options, **offer)

    return start_server
