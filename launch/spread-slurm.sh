#!/usr/bin/env bash
# One task of a Slurm job array: task N does CHUNK frames from N x CHUNK on. LAUNCH is the folder of these scripts, since
# Slurm runs a copy of this one. Submitting it again does only the missing frames.
#   ./run sbatch --array=0-99 --cpus-per-task=4 launch/spread-slurm.sh LAUNCH FRAMES FOLDER CHUNK
set -euo pipefail
chunk=$((10#${4:?Usage: sbatch --array=0-N spread-slurm.sh LAUNCH FRAMES FOLDER CHUNK}))
first=$((${SLURM_ARRAY_TASK_ID:?Submit this script with sbatch --array} * chunk))
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
exec "$1/process-range.sh" "$2" "$3" "$first" "$((first + chunk - 1))" "${@:5}"
