PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# With LOWEST=1, a new environment gets the lowest versions that pyproject.toml allows.
INSTALL := $(BIN)/pip install --quiet $(if $(LOWEST),--constraint $(VENV)/lowest.txt)

.PHONY: tree test lint docs gallery bench

tree: $(VENV)/installed
	$(BIN)/treeviz render gallery/trees/iris.json --data gallery/data/iris.csv -o tree.png
	@echo "Wrote tree.png"

test: $(VENV)/installed-test node_modules
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup

lint: $(VENV)/installed-test $(VENV)/installed-lint node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run check

docs: $(VENV)/installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	cp build/site/README.html build/site/index.html
	@echo "Wrote build/site/index.html"

gallery: $(VENV)/installed-test
	$(BIN)/python gallery/_build.py

bench: $(VENV)/installed-test $(VENV)/installed-bench
	$(BIN)/python -m benchmarks $(TOPICS)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(if $(LOWEST),$(BIN)/python .ci/lowest.py >$(VENV)/lowest.txt)
	$(INSTALL) -e .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(INSTALL) -e ".[$*]"
	touch $@

# The test that needs axe-core skips if npm is absent.
node_modules: package.json
	if command -v npm >/dev/null; then npm install --silent && touch $@; fi
