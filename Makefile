# A thin door to the presets in CMakePresets.json. docs/building.md describes the targets.

PRESET ?= release
BUILD ?= build/$(PRESET)
MODELS ?= build/models
VENV ?= build/venv
PREFIX ?= /usr/local
PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_ARGS ?=
ARGS ?=
# APT=0 leaves system packages alone.
APT ?= 1

packages = $(if $(filter 0,$(APT)),,scripts/install_packages.sh $(1))
configure = cmake --preset $(PRESET) -B "$(BUILD)" --log-level=WARNING \
  -DLISSOM_MODEL_DIR="$(abspath $(MODELS))" $(1) $(CMAKE_ARGS) >/dev/null
compile = cmake --build "$(BUILD)" --parallel $(JOBS)
python = LISSOM_BUILD="$(abspath $(BUILD))" "$(VENV)/bin/python"
cxx_files = git ls-files -z --cached --others --exclude-standard '*.c' '*.cc' '*.h'

.PHONY: build setup models venv demo build-tests test test-all bench install android ios lint \
  format clean
.NOTPARALLEL:

build: models
	@$(call packages,graph)
	@$(call configure,-DLISSOM_BUILD_GRAPH=ON)
	$(compile)

# The current MediaPipe, the peer for .task bundles, cannot share an environment with 0.10.21.
setup: models venv
	@$(call packages,graph gpu python kotlin mobile)
	@PYTHON="$(PYTHON)" scripts/make_venv.sh "$(VENV)-mediapipe" bench/requirements-mediapipe.txt

models:
	@$(call packages,build)
	@$(PYTHON) scripts/download_models.py "$(MODELS)"

venv:
	@$(call packages,test)
	@PYTHON="$(PYTHON)" scripts/make_venv.sh "$(VENV)"

# A first build leaves out the graph, which the demo does not need; `make` adds it.
demo: models
	@$(call configure,$(if $(wildcard $(BUILD)/build.ninja),,-DLISSOM_BUILD_GRAPH=OFF))
	$(compile) --target lissom
	"$(BUILD)/bin/lissom" face "$(MODELS)/grace_hopper.jpg" --out demo.png

build-tests: setup
	@$(call configure,-DLISSOM_BUILD_GRAPH=ON -DLISSOM_BUILD_TESTS=ON -DLISSOM_BUILD_JNI=ON \
	  -DLISSOM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$(abspath $(VENV))/bin/python")
	$(compile)

test: build-tests
	ctest --test-dir "$(BUILD)" --output-on-failure --parallel $(JOBS)
	$(python) -m pytest $(ARGS)

test-all: export LISSOM_TEST_ALL = 1
test-all: test

bench: build-tests
	@"$(VENV)/bin/python" -m pip install --quiet --disable-pip-version-check -r bench/requirements.txt
	$(python) -m bench $(ARGS)

install: build
	DESTDIR="$(DESTDIR)" cmake --install "$(BUILD)" --prefix "$(PREFIX:~/%=$(HOME)/%)"

android ios: models venv
	@$(call packages,$(if $(filter android,$@),kotlin))
	"$(VENV)/bin/python" packaging/package.py $@ $(ARGS)

# clang-tidy needs the generated headers, so this builds first.
lint: build-tests
	@$(call packages,lint)
	$(cxx_files) | xargs -0 clang-format-22 --dry-run --Werror
	"$(VENV)/bin/ruff" format --check
	"$(VENV)/bin/ruff" check
	"$(VENV)/bin/mypy"
	scripts/lint_mobile.sh
	run-clang-tidy-22 -p "$(BUILD)" -j $(JOBS) -quiet '^(?!.*/(_deps/|[^/]*\.pb\.cc$$))'

format: venv
	@$(call packages,lint kotlin)
	$(cxx_files) | xargs -0 clang-format-22 -i
	"$(VENV)/bin/ruff" check --select I --fix
	"$(VENV)/bin/ruff" format
	scripts/lint_mobile.sh format

# Keeps the models and the Python environment. `rm -r build` removes those too.
clean:
	if [ -f "$(BUILD)/build.ninja" ]; then $(compile) --target clean; fi
	rm -f demo.png
