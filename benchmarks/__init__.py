"""Measurements of accuracy and speed; docs/benchmarks.md says how to run them."""
