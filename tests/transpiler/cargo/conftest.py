import pytest


@pytest.fixture(autouse=True)
def _own_cargo_home(tmp_path, monkeypatch):
    """Each test has an empty `home` for Cargo's downloads."""
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "home"))
