# docs/deploying.md says how to build and run it.
FROM python:3.11-slim-bookworm AS build
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.txt .
# The ordinary build of torch brings gigabytes of CUDA libraries.
RUN python -m venv /opt/abreast \
    && /opt/abreast/bin/pip install "$(grep '^pip==' requirements.txt)" \
    && /opt/abreast/bin/pip install --no-deps --index-url "$TORCH_INDEX_URL" \
        "$(grep '^torch==' requirements.txt)" \
    && /opt/abreast/bin/pip install -r requirements.txt
COPY . .
RUN /opt/abreast/bin/pip install --no-deps .

FROM python:3.11-slim-bookworm
# llama.cpp's wheel needs it.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/abreast /opt/abreast
RUN useradd --uid 1000 --home-dir /data abreast && install -d -o abreast -g abreast -m 700 /data
# HOME takes the hubs' downloads to the volume too.
ENV PATH=/opt/abreast/bin:$PATH HOME=/data ABREAST_HOME=/data ABREAST_CACHE=/data/cache \
    STREAMLIT_SERVER_HEADLESS=true
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/_stcore/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["abreast"]
# These are the container's own addresses. `-p 127.0.0.1:8501:8501` keeps it off the host's network.
CMD ["ui", "--host", "0.0.0.0", "--port", "8501"]
