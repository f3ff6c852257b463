"""Managing keys."""

from typing import Annotated

from fastapi import APIRouter, Path

from saltag.api.access import ServerWideAdminRoute
from saltag.api.dependencies import Saltag
from saltag.schemas import KeyList, KeyRequest, NewKey

router = APIRouter(prefix="/v1/admin/keys", route_class=ServerWideAdminRoute, tags=["keys"])


@router.post("", status_code=201)
def create_key(saltag: Saltag, wanted: KeyRequest | None = None) -> NewKey:
    """The answer holds the key. Only its hash is stored, so it cannot be shown again."""
    return saltag.keys.create(wanted or KeyRequest())


@router.get("")
def list_keys(saltag: Saltag) -> KeyList:
    """All but the server's own admin key."""
    return saltag.keys.list()


@router.delete("/{id}", status_code=204)
def revoke_key(
    key_id: Annotated[str, Path(alias="id", pattern=r"^[A-Za-z0-9_-]+$")], saltag: Saltag
) -> None:
    """It stops working at once."""
    saltag.keys.revoke(key_id)
