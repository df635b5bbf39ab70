#!/usr/bin/env bash
# Has Kustomize and Compose read the files in this folder. It needs no cluster and no engine.
set -euo pipefail
cd "$(dirname "$0")"

need() {
  echo "This check needs $1 on the PATH." >&2
  exit 1
}

command -v kubectl >/dev/null || need kubectl
if docker compose version >/dev/null 2>&1; then
  compose=(docker compose)
elif command -v docker-compose >/dev/null; then
  compose=(docker-compose)
else
  need 'Docker Compose'
fi

kubectl kustomize kubernetes >/dev/null
echo 'kubectl kustomize: ok'

# On a copy, so that a real .env is neither needed nor read.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp compose.yaml "$copy"
echo 'POSTGRES_PASSWORD=only-for-this-check' >"$copy/.env"
"${compose[@]}" --file "$copy/compose.yaml" config --quiet
echo 'compose config: ok'
