"""The methods of `Index`, a file for each kind of work. Each checks its arguments and hands them on.

What needs compiled kernels is imported inside the methods, so that a refresh starts at once.
"""
