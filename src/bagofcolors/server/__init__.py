"""`boc serve`: an HTTP API over one index, and a page that uses it. Both are thin callers of the library."""
