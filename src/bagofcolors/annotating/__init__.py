"""Metadata from a sheet: reading it, and giving each row to its image."""
