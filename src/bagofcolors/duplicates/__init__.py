"""Finding copies: candidates from the index, confirmed in pairs, then grouped."""
