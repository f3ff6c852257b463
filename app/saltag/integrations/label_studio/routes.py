"""The routes that Label Studio calls on an ML backend."""

import base64
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request
from fastapi.security.utils import get_authorization_scheme_param

from saltag.api.access import QueryRoute
from saltag.api.bodies import read_json
from saltag.api.dependencies import Name, caller_of, ticket_for
from saltag.errors import Unauthorized
from saltag.integrations.label_studio.claims import rename_claims
from saltag.integrations.label_studio.messages import Event, PredictionRequest
from saltag.integrations.label_studio.predictions import Predictions
from saltag.integrations.label_studio.studio import Studio
from saltag.integrations.label_studio.webhooks import Webhooks
from saltag.service.service import Service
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


def connect(service: Service) -> list[APIRouter]:
    studio = Studio(service.settings)
    predictions, webhooks = Predictions(service, studio), Webhooks(service, studio)
    service.labels.on_rename.append(rename_claims)
    predicting = APIRouter(prefix=_PREFIX, route_class=PredictingRoute, include_in_schema=False)
    teaching = APIRouter(prefix=_PREFIX, route_class=TeachingRoute, include_in_schema=False)

    @predicting.get("/health")
    async def label_studio_health(name: Name) -> dict[str, str]:
        return {"status": "UP"}

    @predicting.post("/setup")
    async def label_studio_setup(name: Name) -> dict[str, str]:
        """The body is left unread: the address and token in it are for the operator to choose."""
        return {"model_version": await predictions.model_version(name)}

    @predicting.post("/predict")
    async def label_studio_predict(name: Name, request: Request) -> dict[str, Any]:
        asked, _ = await read_json(request, PredictionRequest, _MAX_BODY_BYTES)
        # A single task is one that someone has just opened.
        is_live = len(asked.tasks) == 1
        ticket = replace(ticket_for(request, live=is_live), patient=not is_live)
        return {"results": await predictions.predict(name, asked, ticket)}

    @teaching.post("/webhook")
    async def label_studio_webhook(name: Name, request: Request) -> dict[str, str]:
        event, size = await read_json(request, Event, _MAX_BODY_BYTES)
        webhooks.accept(name, event, size, Ticket(caller_of(request).key_id, patient=True))
        return {"status": "ok"}

    return [predicting, teaching]
