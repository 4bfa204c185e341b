from bagofcolors.matching.layout import is_page

__all__ = ["is_page"]
