"""What a file holds besides pixels, read without decoding it."""
