"""How well objects are found from a collection's boxes."""
