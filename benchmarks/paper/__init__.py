"""The experiments of Wengert, Douze and Jégou (2011), run through the product's own code."""
