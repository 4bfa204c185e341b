"""Whatever an index has been through, it answers as a fresh one of the same files does."""

import itertools
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from bagofcolors import Index
from tests.indexing.helpers import answers, new_index, paths_in, picture

pytestmark = pytest.mark.slow

SEEDS = st.integers(0, 14)  # few, so that copies and returning content are common
CHOICES = st.integers(0, 1000)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.numbers = itertools.count()
        self.index = new_index(self.home / "index.boc")
        self.roots, self.anchors = [], set()
        self.files, self.removed = set(), set()  # those that the index should have, and those kept out
        self.index.add(self.new_root([0, 1, 2, 3, 4]))

    def teardown(self):
        self.index.close()
        shutil.rmtree(self.home)

    def new_root(self, seeds):
        root = self.home / f"root{next(self.numbers)}"
        self.roots.append(root)
        self.anchors.add(self.write(root, seeds[0]))  # it never leaves, since an empty root would be offline
        for seed in seeds[1:]:
            self.write(root / "album", seed)
        return root

    def write(self, folder, seed):
        path = self.new_path(folder)
        path.write_bytes(picture(seed))
        self.files.add(path)
        return path

    def new_path(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{next(self.numbers)}.png"

    def loose(self):
        return self.files - self.anchors

    @staticmethod
    def pick(paths, choice):
        return sorted(paths)[choice % len(paths)]

    @rule(choice=CHOICES, seeds=st.lists(SEEDS, min_size=1, max_size=4))
    def add(self, choice, seeds):
        root = self.pick(self.roots, choice)
        for seed in seeds:
            self.write(root / f"album{choice % 3}", seed)
        assert self.index.add(root).added == len(seeds)

    @rule(choice=CHOICES, seed=SEEDS)
    def edit(self, choice, seed):
        self.pick(self.files, choice).write_bytes(picture(seed))
        self.index.add()

    @precondition(loose)
    @rule(choice=CHOICES, to=CHOICES)
    def move(self, choice, to):
        old = self.pick(self.loose(), choice)
        self.files ^= {old, old.rename(self.new_path(self.pick(self.roots, to) / "moved"))}
        assert self.index.add().moved == 1

    @precondition(loose)
    @rule(choice=CHOICES)
    def delete(self, choice):
        path = self.pick(self.loose(), choice)
        path.unlink()
        self.files.remove(path)
        assert self.index.add().removed == 1

    @precondition(loose)
    @rule(choice=CHOICES)
    def remove(self, choice):
        path = self.pick(self.loose(), choice)
        self.files.remove(path)
        self.removed.add(path)
        assert self.index.remove(path) == 1

    @precondition(lambda self: self.removed)
    @rule(choice=CHOICES)
    def name_again(self, choice):
        path = self.pick(self.removed, choice)
        self.removed.remove(path)
        self.files.add(path)
        self.anchors.add(path)  # a root now
        assert self.index.add(path).added == 1

    @rule(seeds=st.lists(SEEDS, min_size=1, max_size=4))
    def merge(self, seeds):
        with new_index(self.home / f"other{next(self.numbers)}.boc") as other:
            other.add(self.new_root(seeds))
            assert self.index.merge(other) == len(seeds)

    @rule()
    def reopen(self):
        self.index.close()
        self.index = Index.open(self.index.path)

    @invariant()
    def answers_as_a_fresh_index(self):
        assert paths_in(self.index) == self.files and self.index.check() == []
        with new_index(self.home / "fresh.boc") as fresh:
            fresh.add(self.files)
            assert answers(self.index, [1, 99], 4) == answers(fresh, [1, 99], 4)
        shutil.rmtree(fresh.path)


TestHistory = History.TestCase
TestHistory.settings = settings(
    max_examples=4,
    stateful_step_count=14,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
