#!/usr/bin/env bash
# Turns sources into a corpus on a Slurm cluster, with no root and no internet. In a shared folder:
#
#   afcs fetch --engine vllm
#   sbatch slurm.sbatch articles.jsonl
#
# If time runs out, submit it again. docs/gpus.md says how far this script has been tested.
#
#SBATCH --job-name=afcs
#SBATCH --ntasks=16
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-gpu=80G
#SBATCH --time=24:00:00
# Workers hand their tasks back on SIGTERM, which leaves time to stop Postgres.
#SBATCH --signal=TERM@300
set -euo pipefail
export HF_HUB_OFFLINE=1 AFCS_ENGINE="${AFCS_ENGINE:-vllm}"

# The other nodes find the server and its password in ./.afcs.
if [[ -z "${AFCS_DATABASE_URL:-}" ]]; then
    afcs db start --listen
    trap 'afcs db stop' EXIT
fi

# One bad record or lost worker must not waste the allocation, so the job fails only at its end.
status=0
afcs ingest "$@" || status=$?
((status < 2)) || exit "$status"
srun --kill-on-bad-exit=0 --wait=0 afcs work --drain || status=$?
afcs status

unfinished=$(afcs sql --csv "SELECT count(*) FROM tasks WHERE state <> 'failed'" | tail -n 1)
if ((unfinished == 0)); then
    afcs export "corpus-$SLURM_JOB_ID"
fi
exit "$status"
