FROM python:3.12-slim AS build

WORKDIR /source
COPY pyproject.toml README.md ./
COPY alembic alembic
COPY app app
RUN python -m venv /opt/saltag && /opt/saltag/bin/pip install --no-cache-dir .

# For example: --build-arg PIPELINES="dinov2 siglip2"
ARG PIPELINES=dinov2
# hadolint ignore=SC2086
RUN SALTAG_MODEL_DIR=/models /opt/saltag/bin/saltag models fetch $PIPELINES


FROM python:3.12-slim

RUN useradd --uid 10001 --create-home saltag && install -d -o saltag -m 700 /data
COPY --from=build /opt/saltag /opt/saltag
COPY --from=build --chown=saltag /models /models

ENV PATH=/opt/saltag/bin:$PATH \
    SALTAG_DATA_DIR=/data \
    SALTAG_MODEL_DIR=/models \
    NUMBA_CACHE_DIR=/data/compiled
USER 10001
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import saltag; saltag.Client('http://127.0.0.1:8000', timeout=4, patience=0).ready()"]

ENTRYPOINT ["saltag"]
CMD ["serve", "--host", "0.0.0.0"]
