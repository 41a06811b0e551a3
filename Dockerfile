ARG BASE=python:3.11.14-slim-bookworm

FROM ${BASE} AS build
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/kleefleet \
    UV_PYTHON_DOWNLOADS=never \
    UV_LINK_MODE=copy \
    UV_COMPILE_BYTECODE=1
ARG EXTRA=""
WORKDIR /src
# pyproject.toml pins every package. It comes first, so that a change to the code keeps this layer.
COPY pyproject.toml ./
RUN /opt/uv/bin/uv sync --no-dev --no-install-project ${EXTRA:+--extra "$EXTRA"}
COPY . ./
RUN /opt/uv/bin/uv sync --no-dev --no-editable ${EXTRA:+--extra "$EXTRA"}

FROM ${BASE}
# tini reaps the processes that a repair tool leaves behind.
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /tmp kleefleet \
    && install -d -o 10001 -g 10001 /project /state
COPY --from=build /opt/kleefleet /opt/kleefleet
# Nothing could reach a container's own loopback, so here the listeners take every address.
ENV PATH=/opt/kleefleet/bin:/usr/local/bin:/usr/bin:/bin \
    HOME=/tmp \
    PYTHONUNBUFFERED=1 \
    KLEEFLEET_STATE_DIR=/state \
    KLEEFLEET_CONSOLE_LISTEN=0.0.0.0:8080 \
    KLEEFLEET_GATEWAY_LISTEN=0.0.0.0:8081 \
    KLEEFLEET_FLOWER_LISTEN=0.0.0.0:5555 \
    KLEEFLEET_METRICS_LISTEN=0.0.0.0:9100
USER 10001:10001
WORKDIR /project
EXPOSE 5555 8080 8081 9100
ENTRYPOINT ["tini", "-s", "--", "kleefleet"]
CMD ["--help"]
