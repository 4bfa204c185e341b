from bagofcolors.duplicates.families import Confirmer, Family

__all__ = ["Confirmer", "Family"]
