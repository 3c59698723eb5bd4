import sys

import pytest

from blobgate.cli import main


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs blobgate in an empty folder, and gives the exit code with what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["blobgate", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return ended.value.code, printed.out + printed.err

    return run
