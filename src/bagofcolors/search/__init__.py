"""Whole searches of an index: from what was asked to named hits."""
