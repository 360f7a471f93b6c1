#!/bin/bash
# Usage: sbatch [SBATCH-OPTION]... scaling.sbatch [--site FILE] CASE [OPTION]...
#
# One GPU count of a scaling study. The options are those of `halocline compare`. The case's own
# grid gives strong scaling, and --set grid.tile=NXxNY gives weak scaling.
# `halocline-scaling submit` submits it for each count. For a single one:
#   submit --site site.sh --gpus 8 scaling.sbatch bench-uniform.ini --out eight
set -eo pipefail
if [ -z "$SLURM_JOB_ID" ]; then
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
    [ "$1" = --help ] && exit 0 || exit 2
fi

# sbatch runs a copy of this file, so only Slurm knows where the others are.
folder=${HALOCLINE_SLURM_DIR:-$(scontrol show job "$SLURM_JOB_ID" |
    sed -n 's|^ *Command=\(.*/\)\{0,1\}scaling\.sbatch.*|\1.|p' | sed -n 1p)} # an array has many
if [ ! -f "$folder/launch.sh" ]; then
    echo "halocline: cannot find launch.sh; set HALOCLINE_SLURM_DIR to its folder" >&2
    exit 2
fi
# shellcheck source=scripts/slurm/launch.sh
. "$folder/launch.sh"

launch compare "$@"
