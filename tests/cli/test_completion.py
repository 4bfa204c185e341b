"""Completion, asked as each shell asks for it."""

import os
import shutil
import subprocess
import sysconfig

import pytest

ASKING = {
    "bash": """eval "$(boc --show-completion)"; COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        $(complete -p boc | sed 's/.*-F //') ; echo "${COMPREPLY[@]}" """,
    # Outside its line editor, zsh can only show what it would offer.
    "zsh": """compdef() { completer=$1 }; _arguments() { print -r -- "$@" }; eval "$(boc --show-completion)"
        words=(${=LINE}); CURRENT=$#words; $completer""",
    "fish": "boc --show-completion | source; complete -C $LINE",
}


@pytest.mark.slow
@pytest.mark.parametrize("shell", ASKING)
def test_a_shell_completes_commands_flags_and_choices(shell, tmp_path):
    if os.name == "nt" or not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    for line, offer in {
        "boc dupl": "duplicates",
        "boc search -k 1 -k 2 --veri": "--verified",
        "boc search a.jpg --format pa": "paths",
    }.items():
        environment = os.environ | {"PATH": path, "LINE": line, "HOME": str(tmp_path)}
        result = subprocess.run([shell, "-c", ASKING[shell]], env=environment, capture_output=True, text=True)
        assert offer in result.stdout, result.stderr
