"""Measuring `inspect`."""
