# Postgres, vLLM on one GPU, and a worker. In this folder:
#
#   (umask 077; echo "PGPASSWORD=$(openssl rand -hex 24)" > .env)
#   docker compose up --detach
#   docker compose run --rm worker ingest lanterne-bridge.md orla-penhallow.md
#   docker compose run --rm worker status
#   docker compose run --rm worker export corpus
#
# No port is published. docs/gpus.md says how far this file has been tested.
name: afcs

services:
  postgres:
    image: pgvector/pgvector:pg18
    command: postgres -c shared_buffers=4GB -c max_wal_size=8GB -c work_mem=64MB -c jit=off
    environment:
      POSTGRES_DB: corpus
      POSTGRES_PASSWORD: ${PGPASSWORD:?Put a password in .env}
    shm_size: 1gb
    volumes: [store:/var/lib/postgresql]
    healthcheck:
      test: pg_isready --host=127.0.0.1 --username=postgres
      interval: 5s
      start_period: 10m
    restart: unless-stopped

  vllm:
    image: vllm/vllm-openai:v0.32.0
    command: [Qwen/Qwen3-30B-A3B-Instruct-2507, --max-model-len=8192]
    environment:
      VLLM_NO_USAGE_STATS: "1"
      HF_HUB_DISABLE_TELEMETRY: "1"
    shm_size: 8gb
    volumes: [models:/root/.cache/huggingface]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/health')"]
      interval: 10s
      start_period: 1h # the first start downloads the model
    restart: unless-stopped

  worker:
    build:
      context: ..
      dockerfile_inline: |
        FROM python:3.11-slim
        COPY pyproject.toml constraints.txt README.md /src/
        COPY afcs_store /src/afcs_store
        COPY cli /src/cli
        COPY migrations /src/migrations
        COPY prompts /src/prompts
        COPY workers /src/workers
        RUN pip install --no-cache-dir --constraint /src/constraints.txt /src
    entrypoint: [afcs]
    command: [work]
    environment:
      AFCS_DATABASE_URL: postgresql://postgres@postgres/corpus
      AFCS_SERVER_URL: http://vllm:8000/v1
      PGPASSWORD: ${PGPASSWORD}
    working_dir: /data
    volumes: [.:/data]
    depends_on:
      postgres: {condition: service_healthy}
      vllm: {condition: service_healthy}
    stop_grace_period: 30s
    restart: unless-stopped

volumes:
  store:
  models:
