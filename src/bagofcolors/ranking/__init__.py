"""Signatures to hits."""
