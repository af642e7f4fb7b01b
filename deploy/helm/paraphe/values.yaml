# docs/kubernetes.md explains these values.

fullnameOverride: ""

# The images are REGISTRY/paraphe-evaluator:TAG, and the same for agent, browser and backoffice.
image:
  registry: ""
  tag: ""  # The default is the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []  # [{name: …}]

# A Secret of yours with the stack's token, passwords and keys. Without one, the chart generates them at install.
# Set it with `helm template`, Argo CD, or any tool that renders the chart without reading the cluster.
existingSecret: ""

# Variables for every service, such as PARAPHE_TASK_TIMEOUT: 900. They are not kept secret.
settings: {}

# A worker, a trial agent or a browser that is told to stop first lets its trials end, for this long at most.
drainSeconds: 60

# Only the agents get these variables: GEMINI_API_KEY, OPENAI_BASE_URL and the like.
model:
  existingSecret: ""  # Each of its keys becomes a variable.
  env: {}  # The chart keeps these in a Secret.

postgres:
  # With a host, the chart uses that server and starts none.
  external:
    host: ""
    port: 5432
    user: postgres  # An administrator: a superuser, or a role with CREATEROLE and CREATEDB.
    database: postgres  # Any database that this administrator may connect to.
    password: ""
    existingSecret: ""  # This takes the place of `password`.
    passwordKey: password
    sslmode: require
    caSecret: ""  # A Secret whose key ca.crt holds the server's CA, for verify-ca and verify-full.
  image: postgres:17
  uid: 999  # This is the user `postgres` of that image.
  maxConnections: 300
  storage: 10Gi
  storageClass: ""
  resources:
    requests: {cpu: 250m, memory: 512Mi}

# Each part below also takes `env`, `volumes`, `volumeMounts`, `podAnnotations`, `serviceAccountName`,
# `nodeSelector`, `tolerations` and `affinity`, as a pod does. So do `postgres` and `application`.
# With `replicas: null`, the chart leaves that number to an autoscaler.
evaluator:
  resources:
    requests: {cpu: 100m, memory: 256Mi}

worker:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}

# This agent does the live work and serves the console. There is always one.
agent:
  resources:
    requests: {cpu: 50m, memory: 256Mi}

# These agents play the trials. With none, the one above does.
trialAgent:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}

browser:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 1Gi}

backoffice:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}

# The jobs, and the pod of `helm test`.
setup:
  resources:
    requests: {cpu: 50m, memory: 256Mi}

# Your application, as one pod for each slot. Each pod gets a clone of an adopted database.
application:
  image: ""
  slots: 4
  port: 8000
  command: []
  args: []
  envFrom: []
  uid: 10001
  database:
    host: ""
    port: 5432
    name: ""
    user: ""  # It needs CREATEDB, and the rights of the database's owner.
    password: ""
    existingSecret: ""  # This takes the place of `password`. It holds the password as a URL would, percent-encoded.
    passwordKey: password
    parameters: ""  # The end of the URL, such as sslmode=require.
  resources:
    requests: {cpu: 50m, memory: 256Mi}

ingress:
  enabled: false
  className: ""
  annotations: {}
  evaluatorHost: ""  # The reports, and the API that `paraphe eval --url` calls.
  consoleHost: ""
  tlsSecret: ""  # One certificate for both hosts.

networkPolicy:
  enabled: true
  # These peers may call the evaluator and the console. With an Ingress and no peer here, any pod may.
  clients: []
  # These peers may read the metrics. With no peer here, any pod may.
  scrapers: []
  # The browser may open any TCP port but those of the databases above, and these.
  closedPorts: [5432]
  # Egress rules that replace that default, such as one ipBlock for your application.
  browserEgress: []

metrics:
  enabled: true  # Each service opens a port for /metrics, which its prometheus.io/* annotations name.
  port: 9090
