"""Files as the file system knows them: finding them, their identity, and what ties them to their place."""
