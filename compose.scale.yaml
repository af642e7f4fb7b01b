# Lets the workers, the browsers and the agents that play trials scale:
#   docker compose -f compose.yaml -f compose.scale.yaml up --scale worker=2 --scale browser=2 --scale trial-agent=2
x-calls-trial-agents: &calls-trial-agents
  environment: {PARAPHE_TRIAL_AGENT_URL: "http://trial-agent:8701"}

services:
  browser:
    ports: !reset []  # Several containers cannot share one published port.

  trial-agent:
    profiles: !reset []

  evaluator: *calls-trial-agents
  worker: *calls-trial-agents
