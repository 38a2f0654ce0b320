"""Measures Skyloom, and exits with status 1 if a figure misses its target.

A run and its baseline take turns, and their medians are compared, so a ratio holds up on a noisy machine.
"""

import argparse
import statistics
import sys
from pathlib import Path

from bench.measure import Figure, Run, measure, raise_descriptor_limit
from bench.nodes import measure_nodes
from bench.report import Result, write_page
from bench.workloads import Row, workloads
from harness import HOME


def compare(rows: list[Row], runs: int, build: Path, peer: Path | None) -> list[Result]:
    samples: dict[Run, list[dict[str, Figure]]] = {
        run: [] for row in rows for run in (row.run, row.baseline) if isinstance(run, Run) and (peer or not run.on_peer)
    }
    for _ in range(runs):
        for run, taken in samples.items():
            binary = peer if peer and run.on_peer else build / "skyloom"
            if run.warms_up:
                measure(run, binary, build / "skyloom_load")
            taken.append(measure_nodes(run, binary) if run.nodes else measure(run, binary, build / "skyloom_load"))

    def median(run: Run, name: str) -> Figure:
        return Figure(statistics.median(each[name].value for each in samples[run]), samples[run][0][name].unit)

    def baseline(row: Row) -> float | None:
        if not isinstance(row.baseline, Run):
            return row.baseline
        return median(row.baseline, row.figure).value if row.baseline in samples else None

    return [Result(row, median(row.run, row.figure), baseline(row)) for row in rows]


def main() -> int:
    known = workloads(raise_descriptor_limit())
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"all, if none is named: {', '.join(known)}")
    parser.add_argument("--peer", type=Path, metavar="SKYNET", help="the binary in a built Skynet checkout")
    parser.add_argument("--runs", type=int, default=3, help="of each program (default: 3)")
    parser.add_argument("--build", type=Path, default=HOME / "build", metavar="FOLDER", help="the build to measure")
    parser.add_argument("--write", type=Path, metavar="PAGE", help="put the tables and a chart into a Markdown file")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no workload {unknown[0]}; there are: {', '.join(known)}")
    if options.peer and not options.peer.is_file():
        parser.error(f"{options.peer} is not a file: give the path of Skynet's binary")
    if options.write and options.names:
        parser.error("--write replaces all of a page's figures, so it runs every workload: name none")
    if options.runs < 1:
        parser.error("--runs is 1 or more")

    results: list[Result] = []
    for name in options.names or known:
        peer = options.peer and options.peer.resolve()
        for result in compare(known[name], options.runs, options.build.resolve(), peer):
            print(result.line(), flush=True)
            results.append(result)
    if options.write:
        write_page(options.write, results, options.runs)

    if missed := [result.row.title for result in results if result.missed]:
        print(f"missed: {'; '.join(missed)}")
    elif any(result.baseline is None and result.against_peer for result in results):
        print("give --peer to check the targets that are multiples of Skynet")
    else:
        print("every target met")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
