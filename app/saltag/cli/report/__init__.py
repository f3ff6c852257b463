"""The quality report, for a terminal and as one HTML file."""
