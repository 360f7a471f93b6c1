#!/bin/bash
# Usage: sbatch [SBATCH-OPTION]... run.sbatch [--site FILE] CASE [OPTION]...
#
# One run, with a rank on each of the job's tasks. The options are those of `halocline run`.
# Submitted again, it goes on from the last checkpoint.
# `submit`, in this folder, makes the options of sbatch from the site file:
#   submit --site site.sh --gpus 8 run.sbatch ocean.ini --out ocean
set -eo pipefail
if [ -z "$SLURM_JOB_ID" ]; then
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
    [ "$1" = --help ] && exit 0 || exit 2
fi

# sbatch runs a copy of this file, so only Slurm knows where the others are.
folder=${HALOCLINE_SLURM_DIR:-$(scontrol show job "$SLURM_JOB_ID" |
    sed -n 's|^ *Command=\(.*/\)\{0,1\}run\.sbatch.*|\1.|p')}
if [ ! -f "$folder/launch.sh" ]; then
    echo "halocline: cannot find launch.sh; set HALOCLINE_SLURM_DIR to its folder" >&2
    exit 2
fi
# shellcheck source=scripts/slurm/launch.sh
. "$folder/launch.sh"

launch run "$@" --restart
