# Several browsers cannot share one published port:
#   docker compose -f compose.yaml -f compose.scale.yaml up --scale browser=2 --scale worker=2
services:
  browser:
    ports: !reset []
