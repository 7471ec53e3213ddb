# The usual entry points. CMake does the work; pass its options in CMAKE_FLAGS.
BUILD ?= build
JOBS ?= $(shell nproc)
PYTHON ?= $(shell sed -n 's/^RITZ_PYTHON:FILEPATH=//p' $(BUILD)/CMakeCache.txt)

.PHONY: all packages demo test test-gpu bench figures wheel reference site lint format clean

all:
	cmake -S . -B $(BUILD) $(CMAKE_FLAGS)
	cmake --build $(BUILD) --parallel $(JOBS)

packages:
	scripts/packages build

demo: packages
	$(MAKE) all
	$(BUILD)/ritz eig solid:40x10x10 --mass solid:40x10x10 -k 20

test test-gpu:
	scripts/packages build test mpi
	$(MAKE) all CMAKE_FLAGS="-DRITZ_TESTS=ON $(CMAKE_FLAGS)"
	$(if $(filter test-gpu,$@),$(BUILD)/ritz devices --device cuda)
	ctest --test-dir $(BUILD) --output-on-failure $(if $(filter test-gpu,$@),--label-regex cuda)

bench:
	$(MAKE) all CMAKE_FLAGS="-DRITZ_TESTS=ON -DRITZ_BENCH=ON $(CMAKE_FLAGS)"
	$(MAKE) race

.PHONY: race
race:
	for script in bench/race.py bench/*/race.py; do $(PYTHON) -u $$script --build $(BUILD) || exit; done

figures:
	$(MAKE) all CMAKE_FLAGS="-DRITZ_BENCH=ON $(CMAKE_FLAGS)"
	python3 bench/figures.py --build $(BUILD)

reference: all
	python3 scripts/make_reference.py $(BUILD)

site:
	scripts/packages python
	python3 -m venv build-site/tools
	build-site/tools/bin/pip install --quiet -r scripts/site-requirements.txt
	build-site/tools/bin/mkdocs build

wheel:
	scripts/packages build python
	python3 -m venv build-wheel/tools
	build-wheel/tools/bin/pip install --quiet -r scripts/wheel-requirements.txt
	build-wheel/tools/bin/python scripts/make_wheel.py

lint:
	scripts/lint $(BUILD)

format:
	scripts/lint --format

clean:
	rm -rf $(BUILD)
