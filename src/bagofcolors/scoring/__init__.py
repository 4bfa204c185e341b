"""From whole segments to a short list: the only step whose cost grows with the collection."""
