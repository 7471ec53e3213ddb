import json
import subprocess

import pytest
from library import BUILD, DEVICE, Ritz, RitzError


def pytest_sessionfinish(session, exitstatus):
    """A suite whose optional package is missing reports itself skipped."""
    if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = 77


@pytest.fixture(scope="session", autouse=True)
def usable_device():
    if DEVICE != "cpu":
        try:
            Ritz()
        except RitzError as error:
            pytest.exit(f"skipped: {error}", returncode=77)


@pytest.fixture(scope="session")
def ritz():
    return Ritz()


@pytest.fixture
def command(tmp_path):
    """Runs the command in a scratch folder, and checks its exit status."""

    def run(*words, status=0, **keywords):
        line = [BUILD / "ritz", *map(str, words)]
        if words and words[0] in ("eig", "svd", "buckle") and "--device" not in words:
            line += ["--device", DEVICE]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False, **keywords)
        assert done.returncode == status, done.stderr
        done.report = json.loads(done.stdout) if "--json" in words and done.stdout else None
        return done

    return run
