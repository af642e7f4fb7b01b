apiVersion: v2
name: paraphe
description: Runs an LLM browser agent behind guardrails, and grades it from the database's state.
type: application
version: 0.1.0
appVersion: 0.1.0
# A copy of the application learns its number from the label apps.kubernetes.io/pod-index.
kubeVersion: ">=1.28.0-0"
