# Every target does its own set-up, into .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

# .venv holds its own ROS, which a sourced one would shadow.
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH ROS_DISTRO
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: demo test lint benchmark setup

demo: setup
	$(BIN)/ros-blocks demo

test: setup
	$(BIN)/python -m pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: setup
	$(BIN)/python -m benchmarks.perception
	$(BIN)/python -m benchmarks.transport
	$(BIN)/python -m benchmarks.planning

setup: $(READY)

$(READY): pyproject.toml setup.py requirements.txt constraints.txt CMakeLists.txt $(wildcard msg/* action/*)
	sh scripts/system_packages.sh $(PYTHON)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m ros_blocks.perception.warm_up
	touch $@
