"""The SDK. Importing it loads no server library."""

from saltag.client.asynchronous import AsyncClient, AsyncCollection
from saltag.client.blocking import Client, Collection

__all__ = ["AsyncClient", "AsyncCollection", "Client", "Collection"]
