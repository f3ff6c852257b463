"""Printing the quality report, and gathering the pictures for its HTML file."""
