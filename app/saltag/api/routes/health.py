"""For load balancers and monitoring."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from saltag.api.access import ServerWideRoute
from saltag.api.dependencies import Saltag
from saltag.schemas import Health

router = APIRouter(tags=["operations"])
metrics_router = APIRouter(route_class=ServerWideRoute, tags=["operations"])


@router.get("/healthz", openapi_extra={"security": []})
async def healthz() -> Health:
    """The process is alive. Waits for nothing."""
    return Health()


@router.get("/readyz", openapi_extra={"security": []})
async def readyz(saltag: Saltag) -> Health:
    """The database answers and takes writes, and a worker is running."""
    await saltag.check_ready()
    return Health()


@metrics_router.get("/metrics", response_class=PlainTextResponse)
def metrics(saltag: Saltag) -> Response:
    """In the Prometheus text format."""
    return Response(generate_latest(saltag.metrics.registry), media_type=CONTENT_TYPE_LATEST)
