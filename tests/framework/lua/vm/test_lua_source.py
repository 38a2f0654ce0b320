"""How the build comes by Lua's source."""

import shutil
import subprocess

import pytest

from harness import HOME, PATIENCE


@pytest.fixture
def archive(skyloom):
    [built_from] = (skyloom.binary.parent / "lua").glob("lua-*.tar.gz")
    return built_from


def unpack(folder, urls, given=""):
    command = ["cmake", f"-DSKYLOOM_LUA_URLS={';'.join(urls)}", "-P", HOME / "cmake/lua_source.cmake"]
    environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "SKYLOOM_LUA_ARCHIVE": str(given)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=PATIENCE)
    return done.returncode, " ".join(done.stderr.split())


def test_a_source_that_cannot_be_had_gives_advice_that_works(skyloom, tmp_path, archive):
    nowhere = [f"file://{tmp_path}/absent.tar.gz"]
    status, error = unpack(tmp_path, nowhere)
    assert status != 0 and "absent.tar.gz" in error and "SKYLOOM_LUA_ARCHIVE=/path/to/lua-" in error
    assert unpack(tmp_path, nowhere, shutil.copy(archive, tmp_path / "my copy.tgz")) == (0, "")
    assert "luai_guardedset" in (tmp_path / "lua/src/lvm.c").read_text()


def test_a_file_with_other_bytes_is_refused_or_passed_over(tmp_path, archive):
    damaged = tmp_path / "damaged.tar.gz"
    damaged.write_bytes(archive.read_bytes()[:-1])
    status, error = unpack(tmp_path, [f"file://{archive}"], damaged)
    assert status != 0 and "damaged.tar.gz" in error and "SHA-256" in error
    assert unpack(tmp_path, [f"file://{damaged}", f"file://{archive}"]) == (0, "")
