"""Serves the web page."""

from fastapi import FastAPI


def add_to(app: FastAPI) -> None: ...
