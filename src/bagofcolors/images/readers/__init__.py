"""One module for each family of formats. Each is imported when a file first needs it."""
