# Every target does its own set-up, into .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
# The lock gives the versions, but not the files, so that any build of torch will do: a CPU-only one
# with UV_TORCH_BACKEND=cpu, or one from the folders where pip is told to look.
INSTALL := $(BIN)/uv pip install --quiet --python .venv --constraints .venv/locked.txt \
  $(addprefix --find-links ,$(PIP_FIND_LINKS))

# .venv holds its own ROS, which a sourced one would shadow.
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH ROS_DISTRO
# uv compiles no bytecode, so set-up imports what the commands will, and keeps that.
unexport PYTHONDONTWRITEBYTECODE
export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST

.PHONY: view demo test test-installed lint benchmark detector setup package-and-networks kernels

view: setup
	$(BIN)/ros-blocks view --robot ur5e

demo: setup
	$(BIN)/ros-blocks demo --show

test: setup
	sh scripts/browser.sh
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

test-installed: setup
	$(BIN)/python -m pytest test/installed/test_colcon.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

benchmark: setup
	$(INSTALL) up-fast-downward
	$(BIN)/python -m benchmarks.goals
	$(BIN)/python -m benchmarks.orders
	$(BIN)/python -m benchmarks.trajectories
	$(BIN)/python -m benchmarks.perception
	$(BIN)/python -m benchmarks.transport
	$(BIN)/python -m benchmarks.planning
	$(BIN)/python -m benchmarks.stopping
	sh scripts/browser.sh
	$(BIN)/python -m benchmarks.page
	$(BIN)/python -m benchmarks.against_release

# torchvision imports only beside the build of torch that it was made for.
detector: setup
	$(INSTALL) $$($(BIN)/pip freeze | sed -n 's/^torch==.*+/--torch-backend /p') timm torchvision

setup: $(READY)

$(READY): pyproject.toml setup.py requirements.txt uv.lock CMakeLists.txt $(wildcard msg/* action/* compat/*/*/*)
	sh scripts/system_packages.sh $(PYTHON)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.13.15
	$(BIN)/uv export --quiet --frozen --all-extras --no-hashes --no-emit-project -o .venv/locked.txt
	$(INSTALL) --requirements requirements.txt
	$(MAKE) --no-print-directory --jobs 2 package-and-networks kernels
	touch $@

# These two take the time, and neither needs the other.
package-and-networks:
	$(INSTALL) --editable '.[dev]'
	$(BIN)/python -m compileall -q ros_blocks
	$(BIN)/python -c 'import mujoco; from ros_blocks.nodes import arm, client, perception, planner'
	$(BIN)/python -c 'import ros_blocks; ros_blocks.Planner()'

kernels:
	$(BIN)/python -m ros_blocks.sim.warm_up
