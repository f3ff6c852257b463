"""The routes that Label Studio calls on an ML backend."""

import base64
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from fastapi import APIRouter, Request
from fastapi.security.utils import get_authorization_scheme_param

from saltag.api.access import QueryRoute
from saltag.api.bodies import read_json
from saltag.api.dependencies import Name, caller_of, service_of, ticket_for
from saltag.errors import Unauthorized
from saltag.service.label_studio.messages import Event, PredictionRequest
from saltag.service.label_studio.predictions import Predictions
from saltag.service.label_studio.studio import Studio
from saltag.service.label_studio.webhooks import Webhooks
from saltag.service.workers.pool import Ticket

_PREFIX = "/v1/integrations/label-studio/{name}"
# Label Studio sends all selected tasks in one request, and up to 5,000 annotations in another.
_MAX_BODY_BYTES = 32 * 1024**2


class PredictingRoute(QueryRoute):
    """Label Studio has only Basic authentication for a backend, and any header for a webhook."""

    def presented_key(self, request: Request) -> str:
        scheme, credentials = get_authorization_scheme_param(request.headers.get("Authorization"))
        if scheme.lower() == "bearer" and credentials:
            return credentials
        with suppress(ValueError):
            password = base64.b64decode(credentials).decode().partition(":")[2]
            if scheme.lower() == "basic" and password:
                return password
        raise Unauthorized(
            "Give your key as the model's Basic Authentication password, "
            "and in its webhook's header `Authorization: Bearer KEY`."
        )


class TeachingRoute(PredictingRoute):
    needs_admin = True


@dataclass(frozen=True)
class _Backend:
    predictions: Predictions
    webhooks: Webhooks


def _backend(request: Request) -> _Backend:
    state = request.app.state
    if not hasattr(state, "label_studio"):
        service = service_of(request)
        studio = Studio(service.settings)
        state.label_studio = _Backend(Predictions(service, studio), Webhooks(service, studio))
    backend: _Backend = state.label_studio
    return backend


_predicting = APIRouter(prefix=_PREFIX, route_class=PredictingRoute, include_in_schema=False)
_teaching = APIRouter(prefix=_PREFIX, route_class=TeachingRoute, include_in_schema=False)
ROUTERS = (_predicting, _teaching)


@_predicting.get("/health")
async def label_studio_health(name: Name) -> dict[str, str]:
    return {"status": "UP"}


@_predicting.post("/setup")
async def label_studio_setup(name: Name, request: Request) -> dict[str, str]:
    """The body is left unread: the address and token in it are for the operator to choose."""
    return {"model_version": await _backend(request).predictions.model_version(name)}


@_predicting.post("/predict")
async def label_studio_predict(name: Name, request: Request) -> dict[str, Any]:
    asked, _ = await read_json(request, PredictionRequest, _MAX_BODY_BYTES)
    # A single task is one that someone has just opened.
    is_live = len(asked.tasks) == 1
    ticket = replace(ticket_for(request, live=is_live), patient=not is_live)
    return {"results": await _backend(request).predictions.predict(name, asked, ticket)}


@_teaching.post("/webhook")
async def label_studio_webhook(name: Name, request: Request) -> dict[str, str]:
    event, size = await read_json(request, Event, _MAX_BODY_BYTES)
    ticket = Ticket(caller_of(request).key_id, patient=True)
    _backend(request).webhooks.accept(name, event, size, ticket)
    return {"status": "ok"}
