"""Folders, zips and label files, read and written."""
