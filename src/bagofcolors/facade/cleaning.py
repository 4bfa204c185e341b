"""The methods of `Index` that set spare copies aside and bring them back."""

from bagofcolors.facade.duplicates import DuplicateMethods


class CleaningMethods(DuplicateMethods):
    pass
