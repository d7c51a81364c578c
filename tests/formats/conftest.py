import pytest

from pointsure.core.notices import Listener, listening


class Collector(Listener):
    def __init__(self):
        self.messages = []

    def warn(self, message):
        self.messages.append(message)

    def said(self, words):
        return any(words in message for message in self.messages)


@pytest.fixture(autouse=True)
def notices():
    """The warnings of the test."""
    collector = Collector()
    with listening(collector):
        yield collector


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name, and return the path."""

    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
