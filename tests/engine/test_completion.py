"""Completion, by pressing Tab in real shells."""

import os
import pty
import select
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from sightgraph._cli.commands import app
from sightgraph._cli.completion import completions
from support.files import environment, photos

SHELLS = {
    "bash": (["--norc", "-i"], 'eval "$(sightgraph completion bash)"'),
    "zsh": (["-f", "-i"], 'bindkey -e; autoload compinit; compinit -u -D; eval "$(sightgraph completion zsh)"'),
    "fish": (["--no-config", "-i"], "sightgraph completion fish | source"),
}
TYPED = {
    "desc\tx": "describe x",
    "run selective-search-fas\tim\tholi\tc\t": "run selective-search-fast image=holiday/cat.png",
    "run selective-search-fast rescal\tu\tboxes.supp\t": "run selective-search-fast rescaled.use=boxes.suppress",
    "run selective-search-fast color.sp\tla\t--no-c\t": "run selective-search-fast color.space=lab --no-cache",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_line(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    photos(tmp_path / "holiday", cat=1)
    options, setup = SHELLS[shell]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = environment(tmp_path, PATH=path, HOME=str(tmp_path), TERM="dumb")
    ours, theirs = pty.openpty()
    launcher = [sys.executable, "-c", "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"]
    process = subprocess.Popen([*launcher, shell, *options], cwd=tmp_path, env=env, stdin=theirs)

    def enter(keys):
        os.write(ours, f"{keys}; echo 4''2done\r".encode())
        shown = b""
        while b"42done" not in shown:
            assert select.select([ours], [], [], 30)[0], shown
            shown += os.read(ours, 4096)

    try:
        enter(setup)
        for keys in TYPED:  # Ctrl-A and Ctrl-E turn the completed line into a record of itself.
            enter(f"sightgraph {keys}\x01echo \x05 >> lines")
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)
    assert (tmp_path / "lines").read_text().splitlines() == [f"sightgraph {line}" for line in TYPED.values()]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run -j 2 selective-search-fast ", ["image=", "scales="]),
        ("run selective-search-fast 'image=a b' --no-cache ", ["scales="]),
        ("run selective-search-fast colo", ["color.", "colors."]),
        ("run selective-search-fast edges.prune=", ["edges.prune=false", "edges.prune=true"]),
        ("run selective-search-fast --only ", ["picture", "proposals"]),
        ("run cosegment foreground.forth.lea", ["foreground.forth.learned="]),
        ("run cosegment features=features.hog_p", ["features=features.hog_pyramid"]),
        ("run cosegment features1.per_o", ["features1.per_octave="]),
        ("describe segment.felz", ["segment.felzenszwalb"]),
        ("draw x --format ", ["mermaid", "svg"]),
        ("cache c", ["clear"]),
        ("list pl", ["plugins"]),
        ("run selective-search-fast image=", []),
        ("run selective-search-fast -o ", []),
        ("run no-such-graph ", []),
        ("run 'unfinished", []),
        ("nonsense ", []),
    ],
)
def test_the_words_offered(line, expected):
    assert completions(typer.main.get_command(app), f"sightgraph {line}") == expected
