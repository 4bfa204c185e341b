"""Find image files, and turn one into upright sRGB pixels."""
