"""Use each damaged index that is named on the command line, in a process that a test can see crash."""

import json
import sys
import warnings

from bagofcolors import BocError, Index
from tests.indexing.helpers import answers

USES = {
    "search": lambda index: repr(answers(index, [0, 20])),
    "list": lambda index: len(index.items()) + index.info().images + len(index.duplicates()),
    "check": Index.check,
    "add": lambda index: index.add().unchanged,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)  # arithmetic on nonsense
    for db in sys.argv[1:]:
        outcome = {"db": db}
        for name, use in USES.items():
            try:
                with Index.open(db) as index:
                    outcome[name] = use(index)
            except BocError as error:
                outcome[name] = [str(error)]
        print(json.dumps(outcome), flush=True)
