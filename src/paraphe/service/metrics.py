"""Serves a process's metrics to Prometheus.

A label takes its values from a short list in the code. None may come from a task, a page, a user or a model.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence

from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import REGISTRY, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from paraphe.service.server import CLOSED_TO_BROWSER, came_through_gate, create_service, token_check

Measure = Callable[[], Awaitable[Sequence[Metric]]]
"""This gives the metrics that are read at each scrape, rather than counted as things happen."""


async def _nothing() -> Sequence[Metric]:
    return []


class _Scrape(Collector):
    """Holds what was just measured, with all that the process has counted."""

    def __init__(self, measured: Sequence[Metric]) -> None:
        self._measured = measured

    def collect(self) -> Iterable[Metric]:
        return [*self._measured, *REGISTRY.collect()]


def add_metrics(app: FastAPI, token: str | None, measure: Measure = _nothing) -> None:
    """Adds `/metrics` to a service. It is closed to the agent's browser, and needs the token if one is given."""
    checks = [Depends(token_check(token))] if token else []

    @app.get("/metrics", include_in_schema=False, dependencies=checks)
    async def metrics(request: Request) -> Response:
        if came_through_gate(request.scope):  # The back office lets the browser in everywhere else.
            return PlainTextResponse(CLOSED_TO_BROWSER, 403)
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(_Scrape(await measure())), media_type=media_type)

    app.state.measure = measure


def create_metrics_service(name: str, measure: Measure) -> FastAPI:
    """Builds the server of a metrics port. It needs no token, so that a scraper holds no key to the API."""
    app = create_service(name)
    add_metrics(app, None, measure)
    return app
