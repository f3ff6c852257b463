"""Saltag labels pictures from examples. This is its SDK; the server is `saltag serve`."""

from typing import TYPE_CHECKING

from saltag.errors import Problem, SaltagError, Unreachable

if TYPE_CHECKING:
    from saltag.client import AsyncClient, Client

__all__ = ["AsyncClient", "Client", "Problem", "SaltagError", "Unreachable"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that worker processes do not carry an HTTP client.
    if name in ("AsyncClient", "Client"):
        from saltag import client

        return getattr(client, name)
    raise AttributeError(f"module 'saltag' has no attribute {name!r}")
