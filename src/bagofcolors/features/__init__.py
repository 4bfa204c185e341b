"""Pixels to signatures."""
