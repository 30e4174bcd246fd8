FROM python:3.13-slim AS build
WORKDIR /src
COPY pyproject.toml uv.lock README.md ./
COPY collectors collectors
COPY dashboard dashboard
COPY templates templates
COPY static static
RUN python -m pip install --no-cache-dir uv
RUN UV_PROJECT_ENVIRONMENT=/opt/watchkeeper python -m uv sync --python "$(command -v python)" \
    --frozen --no-dev --all-extras --no-editable --compile-bytecode --link-mode copy

FROM python:3.13-slim
COPY --from=build /opt/watchkeeper /opt/watchkeeper
# OpenShift picks a UID at random, and puts it in group 0. Exec plugins keep their caches in HOME.
RUN install -d -m 0770 /data
ENV PATH=/opt/watchkeeper/bin:$PATH WATCHKEEPER_DATA=/data HOME=/data PYTHONUNBUFFERED=1
USER 1001:0
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["watchkeeper", "serve", "--host", "0.0.0.0"]
