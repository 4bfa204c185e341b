import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bagofcolors
from bagofcolors.core import compiling, processes
from bagofcolors.facade import precompiling
from bagofcolors.features import vocabulary
from bagofcolors.jit import empty, kernel, vectors, zeros
from bagofcolors.jit.fingerprint import fingerprint
from bagofcolors.jit.lanes import Vector
from tests.fixtures.list_kernels import first_commands

SOURCES = {
    "__init__": "",
    "limits": "import numpy as np\nSTEP = 1\nBASE = 100\nTABLE = np.array([1000])\nUNUSED = 7\n",
    "parts": """
from numba import types
from numba.extending import intrinsic
from bagofcolors.jit import kernel

def _constant(context):
    return context.get_constant(types.int64, 20000)

@intrinsic
def emitted(_context):
    return types.int64(), lambda context, *_: _constant(context)

@kernel
def tens(x):
    return 10 * x
""",
    "top": """
from bagofcolors.jit import kernel
from toy import limits
from toy.limits import STEP, TABLE
from toy.parts import emitted, tens

@kernel
def total(x):
    return STEP + tens(x) + limits.BASE + TABLE[0] + emitted()
""",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Installs a version of a small package, and gives its kernel's answer and whether it was compiled."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "toy").mkdir()

    def run(old="", new=""):
        for name, source in SOURCES.items():
            file, text = tmp_path / f"toy/{name}.py", source.replace(old, new)
            if not file.exists() or file.read_text() != text:
                file.write_text(text)
        importlib.invalidate_caches()
        try:
            total = importlib.import_module("toy.top").total
            return total(1), not total.stats.cache_hits
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
                del sys.modules[name]

    return run


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("STEP = 1", "STEP = 2", 21112),
        ("10 * x", "20 * x", 21121),
        ("BASE = 100", "BASE = 200", 21211),
        ("[1000]", "[2000]", 22111),
        ("20000", "30000", 31111),
    ],
)
def test_a_change_in_another_module_reaches_a_cached_kernel(run, old, new, expected):
    assert run() == (21111, True)
    assert run(old, new) == (expected, True)


def test_other_changes_compile_nothing(run):
    assert run() == (21111, True)
    assert run("UNUSED = 7", "UNUSED = 8") == (21111, False)
    assert run("@kernel", "# A comment moves the lines.\n@kernel") == (21111, False)


def test_compiling_is_announced_once_and_loading_is_not(run, monkeypatch):
    monkeypatch.setattr(processes, "MOST_HELPERS", 0)
    said = []
    for _ in range(2):
        with bagofcolors.compiling_ahead(said.append):
            run()
        assert said == [precompiling.NOTICE]


def test_what_a_helper_fails_at_is_compiled_when_it_is_needed(run, monkeypatch, tmp_path):
    (tmp_path / "list").write_text("".join(f"toy.top total (int{bits},)\n" for bits in (16, 32, 64)))
    monkeypatch.setattr(precompiling, "EVERYDAY", tmp_path / "list")
    monkeypatch.setattr(processes, "cores", lambda: 3)
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with bagofcolors.compiling_ahead(lambda _: None) as finish:
        assert run() == (21111, True)
        finish(lambda *_: None)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_waits_for_none_of_its_parents_helpers():
    with bagofcolors.compiling_ahead(print):
        if not (child := os.fork()):
            os._exit(len(compiling.providers))
        assert compiling.providers and os.waitpid(child, 0)[1] == 0


@pytest.mark.slow
def test_the_first_command_compiles_each_everyday_kernel_for_those_that_follow(tmp_path):
    """If this fails, run `python -m tests.fixtures.list_kernels`."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    notices = [
        subprocess.run(
            [sys.executable, "-m", "bagofcolors", *command],
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        ).stderr.count(precompiling.NOTICE)
        for command in first_commands(tmp_path)
    ]
    assert notices == [1, 0, 0, 0]
    listed = precompiling.EVERYDAY.read_text("utf-8").splitlines()
    assert len(list((tmp_path / "kernels").rglob("*.nbc"))) == len(listed)


@kernel
def _basics(count, small, wide):
    cleared, filled = zeros((count, 3), np.int16), empty(count, np.float32)
    filled[:] = min(small, wide, 2.5)
    return cleared, filled, max(small, np.int8(-3)), max(np.uint8(200), small, count)


@pytest.mark.parametrize(("count", "small", "wide"), [(0, -7, 1.0), (5, 4, 9.0), (300, 1, -0.5)])
def test_allocation_and_extremes_are_as_in_python(count, small, wide):
    cleared, filled, *extremes = _basics(count, small, wide)
    np.testing.assert_array_equal(cleared, np.zeros((count, 3), np.int16), strict=True)
    np.testing.assert_array_equal(filled, np.full(count, min(small, wide, 2.5), np.float32), strict=True)
    assert extremes == [max(small, -3), max(200, small, count)]
    with pytest.raises(ValueError, match="negative"):
        _basics(-1, small, wide)


def test_the_fingerprint_follows_the_vector_operations(monkeypatch):
    kernels = [value for value in vars(vocabulary).values() if hasattr(value, "py_func")]
    before = list(map(fingerprint, kernels))
    for owner, name in ((vectors, "_address"), (Vector, "operate"), (Vector, "define")):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, vectors._shuffle)
            assert list(map(fingerprint, kernels)) != before


def test_numbas_internals_are_used_in_one_place():
    """The tests above fail if a new Numba changes them."""
    package = Path(bagofcolors.__file__).parent
    uses = {
        (file.relative_to(package).as_posix(), line)
        for file in package.rglob("*.py")
        for line in re.findall(r".*numba(?:\.| import )core.*", file.read_text("utf-8"))
    }
    assert {file for file, _ in uses} == {"jit/basics.py", "jit/cache.py", "jit/compiler.py"}


@pytest.mark.slow
def test_kernels_are_right_on_a_processor_without_wide_vectors():
    """`generic` is the architecture's oldest: on x86, SSE2 without fused multiply-add or a bit count."""
    tests = Path(__file__).parent
    files = [f"features/test_{name}.py" for name in ("sift", "vocabulary", "hamming")]
    files += [f"scoring/test_{name}.py" for name in ("votes", "color_scan", "color_l1")]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-qx",
            "-p",
            "no:cacheprovider",
            *(str(tests / file) for file in files),
        ],
        env=os.environ | {"NUMBA_CPU_NAME": "generic"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
