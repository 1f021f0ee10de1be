#!/usr/bin/env bash
# The main job on the example articles, and then one edit. All that it makes is in .demo/.
set -euo pipefail
cd "$(dirname "$0")/.."

unset AFCS_DATABASE_URL  # the demo keeps out of any real store
export AFCS_HOME=$PWD/.demo/store
afcs db stop >/dev/null
rm -rf .demo
mkdir -p .demo/articles
cp examples/*.md .demo/articles
trap 'afcs db stop >/dev/null' EXIT

step() { printf '\n== %s\n' "$1"; }

step "Ingest, extract, verify, generate and export"
afcs run .demo/articles --out .demo/shards

step "Supported facts by section type"
afcs sql "SELECT section_type, count(*) AS facts, min(statement) AS example
          FROM facts WHERE status = 'supported' GROUP BY 1 ORDER BY 1"

step "A sample of each format"
afcs sql "SELECT DISTINCT ON (format) format, text FROM samples ORDER BY format, tokens DESC"

step "Edit one sentence (1957 becomes 1961), and see the bill"
sed s/1957/1961/ examples/orla-penhallow.md >.demo/articles/orla-penhallow.md
afcs ingest .demo/articles --dry-run

step "Pay it"
afcs run .demo/articles --out .demo/shards

step "What changed"
afcs changes

step "The shards"
find .demo/shards -type f | sort
