import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import bagofcolors
from bagofcolors.core import compiling
from bagofcolors.features import vocabulary
from bagofcolors.jit import vectors
from bagofcolors.jit.fingerprint import fingerprint
from bagofcolors.jit.lanes import Vector
from tests.drawn import save_scenes, scene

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
    monkeypatch.setattr(compiling, "_listeners", [])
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
    monkeypatch.setattr(compiling, "REHEARSALS", ())
    said = []
    for _ in range(2):
        with bagofcolors.compiling_ahead(said.append):
            run()
        assert said == [compiling.NOTICE]


@pytest.mark.slow
def test_the_first_command_compiles_for_those_that_follow(tmp_path):
    paths = save_scenes(tmp_path / "photos", range(4), size=(480, 360))
    scene(1, (480, 360)).crop((40, 30, 400, 300)).save(tmp_path / "photos" / "crop.jpg")
    scene(2, (480, 360)).reduce(2).save(tmp_path / "query.jpg")
    commands = ["index", paths[0].parent], ["search", tmp_path / "query.jpg"], ["search", "--colors", "red"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    notices = [
        subprocess.run(
            [sys.executable, "-m", "bagofcolors", *command],
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        ).stderr.count(compiling.NOTICE)
        for command in (*commands, ["duplicates"])
    ]
    assert notices == [1, 0, 0, 0]


def test_the_fingerprint_follows_the_vector_operations(monkeypatch):
    kernels = [value for value in vars(vocabulary).values() if hasattr(value, "py_func")]
    before = list(map(fingerprint, kernels))
    for owner, name in ((vectors, "_address"), (Vector, "operate"), (Vector, "define")):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, vectors._shuffle)
            assert list(map(fingerprint, kernels)) != before


def test_numbas_internals_are_used_in_one_place():
    """The tests above fail if a new Numba changes `FunctionCache` or `IndexDataCacheFile`."""
    package = Path(bagofcolors.__file__).parent
    uses = {
        (file.relative_to(package).as_posix(), line)
        for file in package.rglob("*.py")
        for line in re.findall(r".*numba(?:\.| import )core.*", file.read_text("utf-8"))
    }
    assert {file for file, _ in uses} == {"jit/cache.py"}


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
