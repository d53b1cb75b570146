# Where docker-compose.yml publishes the service. It chooses by whether LMSCORE_API_KEY is set.
services:
  port:
    ports: ["127.0.0.1:${LMSCORE_PORT:-8000}:8000"]
  port-with-key:
    ports: ["${LMSCORE_PORT:-8000}:8000"]
