from bagofcolors.duplicates.pictures import PictureFile as Source

__all__ = ["Source"]
