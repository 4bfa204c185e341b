"""The page, in a real browser. As a package, these tests share one, which closes after the last."""
