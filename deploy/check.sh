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
cp compose.yaml defaults.env "$copy"
printf '%s\n' POSTGRES_PASSWORD=only-for-this-check SHUTDOWN_DRAIN=7s >"$copy/.env"
config=$("${compose[@]}" --file "$copy/compose.yaml" config)
for setting in 'SHUTDOWN_DRAIN: 7s' 'REDIS_URL: redis://redis:6379/0'; do
  grep -qF "$setting" <<<"$config" || {
    echo "Compose does not give the server $setting" >&2
    exit 1
  }
done
echo 'compose config: ok'
