#!/usr/bin/env bash
# Writes a small lab with the release whose bin folder is $1, and packs it as $2.
# Run it once for each release that changes what is stored, in an empty folder.
set -euo pipefail
export PATH="$1:$PATH" TASTE_LAB="$PWD/lab"
mkdir -p lab/inbox
printf 'margin = 0.5\n[aliases]\nP5 = "Pat"\n' > lab/lab.toml
for week in 1 2; do
    taste simulate "week-$week" --seed "$week" --panelists 5 --products 3 --attributes 3 \
        --whole-numbers --fault random
    printf 'panel = "tea"\ndate = 2026-03-0%s\n' "$week" >> "week-$week/study.toml"
done
taste simulate liking --kind preference --panelists 12 --batches 1 --pairs 1
taste simulate plants --kind same-different --panelists 3 --answers 8
taste simulate odd-one --kind triangle --answers 1
taste simulate gone --kind tetrad --answers 1
taste run week-1 week-2 liking plants odd-one gone
# The first release had none of these.
if taste simulate --help | grep difference-from-control > /dev/null; then
    taste simulate lots --kind difference-from-control --panelists 6 --difference 3
    taste simulate consumers --kind consumer --panelists 20 --products 3 --jar 1 --ticks 2
    taste simulate ranks --kind ranking --panelists 10 --products 3
    python -c '
from pathlib import Path
from dagster_taste.kinds.profile.quality_simulator import simulate_spikes, simulate_storage
tasters = {"Q1": (0.95, 0.05), "Q2": (0.95, 0.05), "Q3": (0.9, 0.1), "Q4": (0.3, 0.1)}
simulate_spikes(tasters, 2, 1).write(Path("spikes"))
changes = {"Foil": {"Stale": lambda day: 0.0}, "Paper": {"Stale": lambda day: day / 20}}
simulate_storage(changes, [0, 30, 60], 5, 1).write(Path("storage"))'
    taste run lots consumers ranks spikes storage
fi
taste forget gone
echo 'T1,Product 1,Product 2,maybe' >> plants/answers.csv
taste run plants || true
DAGSTER_HOME="$PWD/lab/.taste/dagster" python -c '
import dagster as dg, dagster_taste
job = dagster_taste.build_definitions("lab").resolve_job_def("taste_write_digest")
job.execute_in_process(instance=dg.DagsterInstance.get())'
# The chart library is most of each page, and is not ours to keep.
find lab -name '*.html' -exec perl -0pi -e 's/<script>.*?<\/script>//gs' {} +
# Kept draws only save time, and do not compress.
find lab -name 'draws-*.npz' -delete
XZ_OPT=-9 tar --create --xz --owner 0 --group 0 --numeric-owner --file "$2" lab
