#!/usr/bin/env python3
"""Runs `ritz bench` under Nsight Compute, and prints what limits each kernel of a product.

For example: profile.py solid:100x60x56 --format bsr --width 128 --precision single
Whatever this script does not know goes to `ritz bench`.
"""

import argparse
import csv
import subprocess
from pathlib import Path

KERNELS = "regex:^(rows|long_rows|(rows|groups)_times_block|slices|diagonals|tiles_times_.*|join_tiles|.*_terms)$"
STALLS = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
METRICS = {
    "time": "gpu__time_duration.sum",
    "registers": "launch__registers_per_thread",
    "occupancy": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "DRAM throughput": "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "L2 throughput": "lts__throughput.avg.pct_of_peak_sustained_elapsed",
    "L1 throughput": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
    "issue slots used": "smsp__issue_active.avg.pct_of_peak_sustained_active",
    "DRAM read": "dram__bytes_read.sum",
    "L2 hits": "lts__t_sector_hit_rate.pct",
    "L1 hits": "l1tex__t_sector_hit_rate.pct",
    "shared wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "bank conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    **{
        f"stall: {cause}": STALLS.format(cause)
        for cause in ("long_scoreboard", "short_scoreboard", "lg_throttle", "mio_throttle", "math_pipe_throttle")
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--launches", type=int, default=2, help="how many kernel launches to look at")
    options, words = parser.parse_known_args()
    line = ["ncu", "--clock-control", "none", "--csv", "--kernel-name", KERNELS, "--kill", "yes"]
    line += ["--launch-count", str(options.launches), "--metrics", ",".join(METRICS.values())]
    line += [str(options.build / "ritz"), "bench", "--device", "cuda", *words]
    output = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=False).stdout
    kernels: dict[str, dict[str, str]] = {}
    for row in csv.DictReader(text for text in output.splitlines() if text.startswith('"')):
        kernels.setdefault(row["Kernel Name"], {})[row["Metric Name"]] = f"{row['Metric Value']} {row['Metric Unit']}"
    if not kernels:
        raise SystemExit(f"Nsight Compute saw no kernel:\n{output}")
    for kernel, figures in kernels.items():
        print(kernel.split("(")[0])
        for label, metric in METRICS.items():
            print(f"  {label:<26} {figures[metric]}")


if __name__ == "__main__":
    main()
