FROM python:3.13-slim-trixie
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home paraphe \
 && for owner in api postgres backoffice agent evaluator; do mkdir -p /state/secrets/$owner; done \
 && chown -R paraphe /state
# The dependencies come first, so that a change to the code does not install them again.
COPY pyproject.toml constraints.txt LICENSE /source/
RUN touch /source/README.md && pip install --no-cache-dir --quiet -c /source/constraints.txt '/source[agent]'
COPY . /source
RUN pip install --no-cache-dir --quiet --no-deps --force-reinstall /source
USER 10001
ENV PARAPHE_HOME=/state PARAPHE_HOST=0.0.0.0
HEALTHCHECK --interval=5s --retries=30 \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8701); c.request('GET', '/healthz'); c.getresponse()"]
CMD ["paraphe", "serve", "agent"]
