"""Azure Custom Vision's prediction API."""
