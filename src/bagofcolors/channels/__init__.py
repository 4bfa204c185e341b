"""The kinds of evidence that an index can hold. A channel is one module here, and one line in `registry`."""
