"""Measuring accuracy on photo sets with known answers."""
