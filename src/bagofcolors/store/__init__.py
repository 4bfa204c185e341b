"""Keeping signatures: the catalog, segments and merging."""
