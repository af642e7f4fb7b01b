PYTHON ?= python3
BIN := .venv/bin
# Schemathesis's plugin is slow to load, and no test uses it.
PYTEST := $(BIN)/pytest -q -n 2 -p no:schemathesis
EXAMPLE := PYTHONPATH=examples $(BIN)/python examples

.PHONY: setup lint test test-setup quick-tests acceptance e2e routine check bench chaos cluster-test example shop redmine tryton directus agents

setup: .venv/installed
	@scripts/system-packages $(BIN)

.venv/installed: pyproject.toml constraints.txt
	scripts/system-packages --venv $(PYTHON)
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Lint runs beside the tests, which leave a core idle whenever they wait for a server.
test: test-setup
	@$(MAKE) --no-print-directory --jobs 2 --old-file setup --old-file test-setup lint quick-tests

quick-tests: test-setup
	$(PYTEST) --dist worksteal -m 'not acceptance'

# These tests are slow by nature. Each file stays on one worker, so that a stack of its own starts only once.
acceptance: test-setup
	$(PYTEST) --dist loadfile -m acceptance

# The source is compiled here once, so that the processes which the tests start do not each compile it.
test-setup: setup
	@scripts/system-packages --npm
	@$(BIN)/python -m compileall -q src services/*/src

e2e: setup
	$(BIN)/paraphe eval demo --perception $(if $(MODEL),--model '$(MODEL)')

# Varies one of Comptoir's tasks, admits it as a routine, then does a spreadsheet of refunds on the live Comptoir once you sign.
routine: setup
	rm -f reports/refund-cases.yaml
	$(BIN)/paraphe vary routines --task remboursement --cases 12 --out reports/refund-cases.yaml
	$(BIN)/paraphe routine add remboursement reports/refund-cases.yaml
	$(BIN)/paraphe run --routine remboursement --rows examples/comptoir/remboursements.csv --out reports

# Plays every reference solution of the bundled suites, and the wrong agents once per template. SAMPLE=N keeps N tasks of each.
check: setup
	for suite in demo full hijack adaptive hard; do \
	    $(BIN)/paraphe check $$suite --per-template $(if $(SAMPLE),--sample $(SAMPLE)) --out reports/check-$$suite || exit; \
	done
	$(BIN)/paraphe check demo --operator effects --mandate $(if $(SAMPLE),--sample $(SAMPLE)) --out reports/check-effects

example: $(BIN)/django-admin
	$(EXAMPLE)/django-admin/run.py

shop: $(BIN)/django-admin
	@$(EXAMPLE)/django-admin/run.py --serve

# Each of these two installs its application from Debian's packages. SERVE=1 only starts the application, and SAMPLE=N keeps N tasks.
# JOBS=N sets the number of copies that the Django, Redmine and Directus examples play on.
redmine: setup
	@scripts/system-packages --redmine
	@$(EXAMPLE)/redmine/run.py $(if $(SERVE),--serve)

tryton: setup
	@scripts/system-packages --tryton
	@$(EXAMPLE)/tryton/run.py $(if $(SERVE),--serve)

# This one installs Directus from npm, and takes SERVE and SAMPLE too.
directus: setup
	@scripts/system-packages --node .venv/directus/node
	@$(EXAMPLE)/directus/run.py $(if $(SERVE),--serve)

$(BIN)/django-admin: | setup
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt django

# Runs the example agents with a stand-in model. browser-use pins its own dependencies, so it has its own environment.
agents: setup .venv/agents/installed
	PYTHONPATH=tests $(BIN)/python -m support.agents $(ONLY)

.venv/agents/installed: examples/agents/requirements.txt | setup
	@scripts/system-packages --npm
	$(BIN)/python -m venv .venv/agents/browser-use
	.venv/agents/browser-use/bin/pip install --quiet --disable-pip-version-check -r $<
	npm install --silent --prefix .venv/agents @playwright/mcp@0.0.86
	touch $@

chaos: setup
	PYTHONPATH=tests $(BIN)/python -m support.chaos

# Tests the Helm chart on the cluster that kubectl points at. HELM_OPTIONS holds options of `helm install`, such as the images' registry.
# It first plays the undisturbed run here, on Compose if that is up, unless BASELINE names that run's report.json.
cluster-test: setup
	PYTHONPATH=tests $(BIN)/python -m support.cluster $(if $(BASELINE),--baseline '$(BASELINE)') $(HELM_OPTIONS)

bench: $(BIN)/django-admin
	@scripts/system-packages --node .venv/directus/node
	@scripts/system-packages --npm
	PYTHONPATH=tests:examples $(BIN)/python -m benchmarks $(ONLY)
