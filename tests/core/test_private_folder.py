import stat
import tempfile

import pytest

from offblock.core.private_folder import private_temporary_folder


@pytest.fixture
def usual(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return private_temporary_folder("cache")


def test_the_folder_is_private_and_the_same_each_time(usual):
    assert private_temporary_folder("cache") == usual
    assert stat.S_IMODE(usual.stat().st_mode) == 0o700


def test_a_folder_that_others_can_write_is_not_used(usual):
    usual.chmod(0o777)
    assert private_temporary_folder("cache") != usual


def test_a_link_is_not_followed(usual, tmp_path):
    usual.symlink_to(usual.rename(tmp_path / "elsewhere"))
    assert private_temporary_folder("cache").resolve() != usual.resolve()
