"""Ways to tell the objects of a picture from its background."""
