import subprocess
import sys

import pytest

from tests.data import ROOT
from tests.processes import Service


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_and_writes_nothing_in_its_folder(tmp_path, source):
    def run(*command):
        subprocess.run(command, check=True, capture_output=True, cwd=tmp_path)

    def installed():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "venv").rglob("*")}

    run(sys.executable, "-m", "venv", "venv")
    pip, package = tmp_path / "venv/bin/pip", f"git+{(tmp_path / 'repository').as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", ROOT)
        (package,) = tmp_path.glob("*.whl")
    else:
        run("git", "init", "repository")  # of the files as they are, committed or not
        git = "git", "--git-dir", tmp_path / "repository/.git", "--work-tree", ROOT
        run(*git, "add", "--all")
        run(*git, "-c", "user.name=lmscore", "-c", "user.email=", "commit", "-m", "Snapshot")
    run(pip, "install", "-c", ROOT / "constraints.txt", package)
    run(tmp_path / "venv/bin/lmscore", "--help")
    before, launcher = installed(), ["env", f"NUMBA_CACHE_DIR={tmp_path / 'kernels'}"]
    with Service(
        tmp_path / "service", launcher=launcher, python=pip.with_name("python")
    ) as service:
        assert "Compiling kernels" in service.log()
        service.train("default", text="a b")
        assert service.call("/rank", hypotheses=["b a", "a b"])["results"][0]["index"] == 1
        assert service.parse("a b")["accepted"]
        for page in ("/", "/docs", "/static/playground.js"):
            assert service.http.get(page).is_success
    assert installed() == before
