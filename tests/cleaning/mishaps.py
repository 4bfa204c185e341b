"""Run `boc clean` many times, each with a mishap at a chosen line.

A program of its own, which loads everything once and forks for each run. It reads a JSON line for each
trial and prints what became of it. A trial without a mishap reports the moments at which the disk changed.
"""

import io
import json
import os
import resource
import signal
import sys
import traceback
from pathlib import Path

from bagofcolors import cleaning
from bagofcolors.cli.app import run

WATCHED = str(Path(cleaning.__file__).parent)
NOBODY = 65534


def strike(mishap, folders):
    if mishap == "full disk":  # from now on the system refuses to write past a file's first bytes
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    elif mishap != "no permission":
        os.kill(os.getpid(), getattr(signal, mishap))
    elif os.geteuid() == 0:
        os.seteuid(NOBODY)
    else:
        for folder in folders:
            for below, _, _ in os.walk(folder):
                os.chmod(below, 0o555)


def listing(folders):
    paths = (path for folder in folders for path in Path(folder).rglob("*"))
    return {path: os.lstat(path).st_size for path in paths}


def child(arguments, folders, mishap=None, moment=None):
    lines, changes, seen = 0, [], None

    def trace(frame, event, _argument):
        nonlocal lines, seen
        if not frame.f_code.co_filename.startswith(WATCHED):
            return None
        if event == "line" and frame.f_code.co_name != "<genexpr>":
            lines += 1
            if lines == moment:
                strike(mishap, folders)
            elif not mishap and seen != (seen := listing(folders)):
                changes.append(lines)
        return trace

    sys.stdout, sys.stderr = io.StringIO(), io.StringIO()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.settrace(trace)
    code = run(arguments)
    sys.settrace(None)
    return code, {"changes": changes, "err": sys.stderr.getvalue()}


def attempt(trial):
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        code, facts = 99, {}
        try:
            code, facts = child(**trial)
        except BaseException:
            facts = {"err": traceback.format_exc()}
        finally:
            os.write(writing, json.dumps(facts).encode())
            os._exit(code)
    os.close(writing)
    with open(reading) as pipe:
        facts = json.loads(pipe.read() or "{}")
    return facts | {"code": os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])}


if __name__ == "__main__":
    sys.stdout, output = io.StringIO(), sys.stdout
    for arguments in json.loads(input()):  # these load the modules and the kernels
        run(arguments)
    for line in sys.stdin:
        print(json.dumps(attempt(json.loads(line))), file=output, flush=True)
