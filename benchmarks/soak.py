"""Clouds at 30 Hz and an instruction a second, over DDS: losses, memory, delay and start-up.

python -m benchmarks.soak [MINUTES]
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from typing import Any

import numpy as np

from benchmarks.bench import Bench, megabytes
from ros_blocks.cli.output import print_rows
from ros_blocks.nodes.environment import keep_to_this_machine, tuning
from ros_blocks.nodes.processes import running_stack
from ros_blocks.sim.recording import SIZE

_WARM_UP = 60


def soak(seconds: int) -> dict[str, Any]:
    namespace = f"/soak_{os.getpid()}"
    bench, nodes, memory = Bench(namespace), ("perception", "planner"), []
    started = time.monotonic()
    with running_stack(nodes, namespace, {"block_size": SIZE}, output=subprocess.DEVNULL) as stack:
        bench.await_a_pose(stack)
        ready = time.monotonic() - started - 1
        for second in range(seconds):
            bench.second(second)
            stack.check()
            memory.append(megabytes(stack))
    warm = memory[min(_WARM_UP, seconds // 2)]
    median, p95 = 1000 * np.percentile(bench.pose_delays, [50, 95])
    return {
        "ready_s": round(ready, 1),
        "answers": f"{bench.answers} of {seconds}",
        "poses": len(bench.pose_delays),
        "scenes": f"{len(bench.scene_delays)} of {bench.frames}",
        "median_ms": round(median, 1),
        "p95_ms": round(p95, 1),
        "peak_mb": round(max(memory)),
        "growth_%": round(100 * (memory[-1] / warm - 1), 2),
    }


def main() -> None:
    keep_to_this_machine()
    os.environ.update(tuning(os.environ))
    from ros_blocks.nodes.base import ros_running

    with ros_running([]):
        print_rows([soak(round(60 * float(sys.argv[1] if sys.argv[1:] else 20)))], as_json=False)


if __name__ == "__main__":
    main()
