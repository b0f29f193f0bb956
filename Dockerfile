# The image of review jobs, the service and kb-builder. BASE is a Debian with Python 3.11 or later.
ARG BASE=python:3.11.14-slim-bookworm

FROM ${BASE} AS build
ARG PIP_INDEX_URL
ARG HF_ENDPOINT=https://huggingface.co
# PyTorch's CPU index, or a mirror of it, saves a download of several GB. torch is not shipped.
ARG TORCH_INDEX
ARG EMBEDDING_MODEL=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
ENV PIP_NO_CACHE_DIR=1

# What a review needs goes in /opt/venv; what only exports the embedding model, in /opt/export.
COPY pyproject.toml /src/
RUN python3 -m venv /opt/venv && python3 -m venv /opt/export \
 && python3 -c 'import tomllib; p = tomllib.load(open("/src/pyproject.toml", "rb"))["project"]; \
      print(*p["dependencies"], *p["optional-dependencies"]["documents"], sep="\n")' > /all.txt \
 && grep -Ev '^(onnx|sentence-transformers)[<>=]' /all.txt > /job.txt \
 && /opt/venv/bin/pip install --quiet -r /job.txt \
 && echo /opt/venv/lib/python*/site-packages > "$(echo /opt/export/lib/python*/site-packages)/job.pth" \
 && /opt/export/bin/pip install --quiet --no-compile ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch==2.13.0 \
 && /opt/export/bin/pip install --quiet --no-compile -r /all.txt

COPY . /src
RUN /opt/venv/bin/pip install --quiet --no-deps /src \
 && CR_EMBEDDING_MODEL="$EMBEDDING_MODEL" /opt/export/bin/python /opt/venv/bin/kb-builder export-model /opt/cr-job/embedding \
 && CR_EMBEDDING_MODEL=/opt/cr-job/embedding XDG_DATA_HOME=/opt/cr-job/data /opt/venv/bin/kb-builder seed \
 && chmod -R a+rX /opt/cr-job && chmod -R a+w /opt/cr-job/data

FROM ${BASE}
# Slim bases drop the standard library's bytecode, which a job could not write back.
RUN apt-get update && apt-get install -y --no-install-recommends git ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && python3 -c 'import compileall, re, sysconfig; \
      compileall.compile_dir(sysconfig.get_path("stdlib"), quiet=2, rx=re.compile("/tests?/"))' \
 && useradd --uid 10001 --gid 0 --home-dir /tmp cr-job
COPY --from=build /opt/venv /opt/venv
COPY --from=build /opt/cr-job /opt/cr-job
ENV PATH=/opt/venv/bin:$PATH \
    HOME=/tmp \
    XDG_DATA_HOME=/opt/cr-job/data \
    CR_EMBEDDING_MODEL=/opt/cr-job/embedding \
    HF_HUB_OFFLINE=1
USER 10001
WORKDIR /tmp
EXPOSE 8080
CMD ["cr-job", "--help"]
