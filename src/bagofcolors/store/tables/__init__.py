"""The catalog's questions and changes, a file for each subject. `store.catalog` puts them together."""
