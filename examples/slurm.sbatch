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

# The workers start as soon as there is work, and wait for the rest of the ingest.
afcs ingest "$@" &
ingest=$!
count() { afcs sql --csv "SELECT count(*) FROM ($1) found" | tail -n 1; }
unfinished="SELECT FROM tasks WHERE state <> 'failed' LIMIT 1"
while kill -0 "$ingest" 2>/dev/null && (($(count "$unfinished") == 0)); do sleep 2; done

# One bad record or lost worker must not waste the allocation, so the job fails only at its end.
# Some releases of srun do not take --cpus-per-task from sbatch.
status=0
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-8}" --kill-on-bad-exit=0 --wait=0 \
    afcs work --drain || status=$?
# Workers that have failed or were told to stop leave the ingest to the next submission.
((status == 0)) || kill "$ingest" 2>/dev/null || true
ingested=0
wait "$ingest" || ingested=$?
((ingested < 2)) || exit "$ingested"
afcs status

if (($(count "$unfinished") == 0)); then
    afcs export "corpus-$SLURM_JOB_ID"
fi
exit $((status ? status : ingested))
