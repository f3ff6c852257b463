"""Bytes to pixels, saliency, features and networks. Arrays in and out."""
