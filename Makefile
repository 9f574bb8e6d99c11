# Every target does its own set-up, into .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

# .venv holds its own ROS, which a sourced one would shadow.
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH ROS_DISTRO
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo test lint benchmark detector setup

demo: setup
	$(BIN)/ros-blocks demo --show

test: setup
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

benchmark: setup
	$(BIN)/python -m benchmarks.perception
	$(BIN)/python -m benchmarks.transport
	$(BIN)/python -m benchmarks.planning
	$(BIN)/python -m benchmarks.stopping

# This replaces the pinned torch with a larger build, of about 5 GB.
detector: setup
	$(BIN)/pip install --quiet --editable '.[detector]'

setup: $(READY)

$(READY): pyproject.toml setup.py requirements.txt constraints.txt CMakeLists.txt $(wildcard msg/* action/*)
	sh scripts/system_packages.sh $(PYTHON)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m ros_blocks.sim.warm_up
	$(BIN)/python -m ros_blocks.inference.networks.encoder
	touch $@
