# Any image with Python 3.11 or later and its venv module will do.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
COPY pyproject.toml constraints.txt README.md /source/
COPY service /source/service
RUN python3 -m venv /opt/lmscore \
    && /opt/lmscore/bin/pip install --no-cache-dir -c /source/constraints.txt /source \
    && /opt/lmscore/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
COPY --from=build /opt/lmscore /opt/lmscore
RUN useradd --uid 10001 --create-home lmscore
USER 10001
ENV PATH=/opt/lmscore/bin:$PATH \
    HOME=/home/lmscore \
    LMSCORE_HOST=0.0.0.0 \
    LMSCORE_REQUIRE_REDIS=1
# Kernels are compiled for the building machine's processor. On another, the first start compiles.
RUN lmscore compile
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=90s CMD ["python3", "-c", \
    "import os, urllib.request as web; web.build_opener(web.ProxyHandler({})).open(f\"http://localhost:{os.getenv('LMSCORE_PORT', 8000)}/health/ready\")"]
ENTRYPOINT ["lmscore"]
CMD ["serve"]
