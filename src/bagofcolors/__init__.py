"""Search your own pictures by photo, crop or colour, and find duplicates."""
