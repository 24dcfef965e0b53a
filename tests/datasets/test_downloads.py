from hashlib import sha256

import pytest

from graphhaar.datasets import downloads

CONTENT = bytes(range(256)) * 1000
FAILURES = ["403", "404", "silent", "html", "cut", "corrupt"]


@pytest.fixture
def fetch(server, monkeypatch):
    def fetch(*behaviours):
        if "silent" in behaviours:
            monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 1.0)
        server.files["file.bin"] = CONTENT
        mirrors = [f"{server.url}/{behaviour}/" for behaviour in behaviours]
        return downloads.download("set", "file.bin", sha256(CONTENT).hexdigest(), mirrors)

    return fetch


def test_each_failure_moves_on_to_the_next_mirror(fetch, server, data_folder):
    path = fetch(*FAILURES, "good", "404")
    assert path.read_bytes() == CONTENT
    assert server.requests == [*FAILURES, "good"]
    assert list((data_folder / "set").iterdir()) == [path]


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_keeps_nothing_and_names_url_and_folder(fetch, server, data_folder, failure):
    with pytest.raises(OSError, match="Could not download") as caught:
        fetch(failure)
    assert f"{server.url}/{failure}/file.bin" in str(caught.value)
    assert f"put it in {data_folder / 'set'}" in str(caught.value)
    assert not list((data_folder / "set").iterdir())


def test_the_cache_serves_when_the_chosen_folder_lacks_the_file(fetch, tmp_path, monkeypatch):
    monkeypatch.delenv("GRAPHHAAR_DATA")
    cached = fetch("good")
    assert cached == tmp_path / "cache" / "set" / "file.bin"
    monkeypatch.setenv("GRAPHHAAR_DATA", str(tmp_path / "chosen"))
    assert downloads.find("set", "file.bin") == cached
    chosen = fetch("good")
    assert downloads.find("set", "file.bin") == chosen != cached
