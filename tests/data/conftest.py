import pytest


@pytest.fixture
def file(tmp_path):
    """Write text or bytes, with their line ends as they are, and return the path."""

    def write(content, name="events.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def folder(file):
    """Write a folder of three like snapshots, and return its path."""

    def write(content, suffix):
        for number in (1, 2, 3):
            path = file(content, f"waves/g{number}{suffix}")
        return path.parent

    return write
