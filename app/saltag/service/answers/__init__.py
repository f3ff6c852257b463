"""Answering questions about a picture."""
