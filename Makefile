# Needs only Python 3.9 or later with pip, and make. All else is built under .env.
PYTHON ?= python3
HOST := PYTHONPATH=.env/src $(PYTHON)
DEV := .env/bin/python
DATA := .env/north-carolina

.PHONY: env dev screenshots demo test test-windows test-qt6 lint zip docs manual models translations bench solve clean

env: .env/src/landweave manual
	$(HOST) tools/environments.py engine
	$(HOST) tools/environments.py qgis

dev: .env/src/landweave
	$(HOST) tools/environments.py checks

demo: env $(DATA)
	$(HOST) tools/demo.py map

test: env lint $(DATA)
	$(DEV) -m pytest tests/core
	$(DEV) -m pytest tests/interfaces
	$(PYTHON) tools/desktop.py pytest tests/desktop

test-windows: dev manual $(DATA)
	$(DEV) tools/windows.py $(ONLY)

test-qt6: dev | .env/pyqt6
	PYTHONPATH=.env/pyqt6:.env/src .env/dev/bin/python -m pytest tests/qt6

lint: dev
	$(DEV) -m ruff check .
	$(DEV) -m ruff format --check .
	cd .env/src && ../bin/python -m mypy --config-file ../../pyproject.toml -p landweave
	cd .env/src && ../bin/python -m mypy --config-file ../../pyproject.toml ../../tests/planted_faults.py

screenshots: env dev $(DATA)
	$(PYTHON) tools/desktop.py photo_pictures docs/images
	$(PYTHON) tools/desktop.py screenshots docs/images
	$(PYTHON) tools/desktop.py method_pictures docs/images
	$(PYTHON) tools/desktop.py live_pictures docs/images

zip: manual
	$(PYTHON) tools/package.py dist/landweave.zip "$(REPOSITORY)" "$(EMAIL)"

docs: .env/src/landweave
	$(HOST) tools/derive.py

manual: .env/mkdocs
	PYTHONPATH=.env/mkdocs $(PYTHON) -m mkdocs build --quiet

models: env
	$(PYTHON) tools/desktop.py models models

translations: .env/src/landweave
	$(HOST) tools/translations.py i18n/landweave.ts

bench: env dev $(DATA)
	$(DEV) -m pip install --quiet tl2cgen odc-stac
	$(DEV) benchmarks/run.py $(ONLY)

solve: .env/src/landweave
	$(HOST) tools/environments.py solve

clean:
	rm -rf .env build demo dist manual

# The repository is the package, so a link gives it the package's name.
.env/src/landweave:
	mkdir -p .env/src
	ln -s ../.. $@

.env/mkdocs:
	$(PYTHON) -m pip install --quiet --target $@ "mkdocs==1.6.*"

.env/pyqt6: | dev
	$(DEV) -m pip install --quiet --target $@ "PyQt6==6.*"

$(DATA): | .env/src/landweave
	$(HOST) tools/demo.py fetch
