"""Photos into the store: one pipeline, whether threads or a cluster do the work."""
