"""What bounds a real fine-tuning step on many cores: its serial share, and its regions' tasks.

The program plans its work for each number of cores, and `region_trace.c` times every task on one
thread and schedules it. The speed-ups are so estimates: they leave out memory bandwidth, the cost
of each barrier, and the gain from sharing a matmul's last strips. It needs a build by GCC.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import ampkit
from timing import cpu_name

PROGRAM = (Path(ampkit.__file__).parent / "bin" / "ampkit").resolve()
TRACER = PROGRAM.parents[1] / "lib" / "libregion_trace.so"
TEXT = Path("/usr/share/common-licenses/GPL-3")
REAL = ["--init", "HuggingFaceTB/SmolLM2-135M", "--batch-size", "2", "--context", "256"]
RUNS = {"full": REAL, "lora": [*REAL, "--lora", "16"]}
SMOKE = ["--model", "gpt", "--layers", "1", "--width", "96", "--context", "64"]


class Region(NamedTuple):
    body: tuple[str, str]
    tasks: int
    threads: int
    serial: float
    work: float
    equal: float
    unequal: float


def parse(line: str) -> Region:
    _, library, offset, tasks, threads, *seconds = line.split("\t")
    return Region((library, offset), int(tasks), int(threads), *map(float, seconds))


def trace_step(flags: list[str], cores: int) -> list[Region]:
    """The third step's regions. The first two take fresh memory from the system."""
    # oneDNN's regions are not parallel_for()'s.
    environment = os.environ | {"LD_PRELOAD": str(TRACER), "AMPKIT_ONEDNN": "0"}
    with tempfile.NamedTemporaryFile() as validation:
        validation.write(TEXT.read_bytes()[:2000])
        validation.flush()
        command = [str(PROGRAM), "train", *flags, "--steps", "3", "--threads", str(cores)]
        command += ["--data", str(TEXT), "--val-data", validation.name]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
            assert run.stderr
            text = "".join(itertools.takewhile(lambda line: "step 3/3" not in line, run.stderr))
            run.kill()
    step = text.partition("step 2/3")[2]
    if run.returncode > 0 or "region\t" not in step:
        raise SystemExit(f"no step was traced:\n{text[-500:]}")
    return [parse(line) for line in step.splitlines() if line.startswith("region\t")]


def name_of(body: tuple[str, str]) -> str:
    return subprocess.check_output(["addr2line", "-fe", *body], text=True).split()[0]


def print_losses(regions: list[Region], cores: int, length: float, count: int) -> None:
    """The bodies that lose most, as shares of the step's length."""
    groups = defaultdict(list)
    for region in regions:
        groups[region.body].append(region)
    rows = []
    for body, group in groups.items():
        idle = sum(region.equal - region.work / cores for region in group) / length
        serial = sum(region.serial for region in group) / length
        tasks = statistics.median(region.tasks for region in group)
        work = sum(region.work for region in group)
        text = f"{len(group):4} regions of {tasks:4.0f} tasks, {work:5.3f} s;"
        text += f" {idle:5.1%} idle, {serial:5.1%} serial before them"
        rows.append((idle + serial, body, text))
    for _, body, text in sorted(rows, reverse=True)[:count]:
        print(f"    {name_of(body):20} {text}")


def report(name: str, regions: list[Region], cores: int, details: int) -> None:
    serial = sum(region.serial for region in regions)
    work = sum(region.work for region in regions)
    equal = serial + sum(region.equal for region in regions)
    unequal = serial + sum(region.unequal for region in regions)
    total, tasks = serial + work, [region.tasks for region in regions]
    print(
        f"{name:5} {cores:5} {total:6.2f} {serial / total:7.2%} {len(tasks):8}"
        f" {statistics.median(tasks):6.0f} {sum(count < cores for count in tasks):8}"
        f" {total / (serial + work / cores):7.1f} {total / equal:10.1f} {total / unequal:8.1f}",
        flush=True,
    )
    print_losses(regions, cores, equal, details)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--cores", nargs="+", type=int, default=[8, 16, 32, 64])
    parser.add_argument("--details", type=int, default=0, help="list so many kernels' losses")
    parser.add_argument("--smoke", action="store_true", help="trace a tiny model")
    arguments = parser.parse_args()
    runs = {"gpt": SMOKE} if arguments.smoke else {name: RUNS[name] for name in arguments.runs}

    print(f"{cpu_name()}, {os.environ.get('AMPKIT_ISA', 'native')}, bf16")
    print("tasks: a region's median; too few: regions with fewer tasks than cores")
    print("estimated speed-ups: by the serial share; with the tasks scheduled; and with half of")
    print("the cores at half speed, where the ideal is 3/4 of the cores\n")
    print("run   cores  CPU s  serial  regions  tasks  too few  Amdahl  scheduled  unequal")
    for (name, flags), cores in itertools.product(runs.items(), arguments.cores):
        report(name, trace_step(flags, cores), cores, arguments.details)


if __name__ == "__main__":
    main()
