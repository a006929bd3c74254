#!/bin/sh
# Joins one host to a kubeadm cluster with the single tools, to the same result as `winnode bootstrap`.
# SSH settings come from ~/.ssh/config or from variables such as WINNODE_IDENTITY.
set -eu
[ $# -eq 3 ] || { echo "usage: $0 TARGET KUBECONFIG PAYLOAD" >&2; exit 2; }
target=$1 payload=$3
export WINNODE_KUBECONFIG="$2"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
field() { node -p 'JSON.parse(fs.readFileSync(0))[process.argv[1]]' "$1"; }

winnode connect "$target" --json >"$work/facts.json"
winnode render --facts "$work/facts.json" --payload "$payload" -o "$work/node" --json >"$work/render.json"
name=$(field nodeName <"$work/render.json")

winnode feature "$target"

# From here on, the token is deleted however the script ends.
trap 'winnode kubeconfig --node-name "$name" --delete-token; rm -rf "$work"' EXIT
winnode kubeconfig --node-name "$name" -o "$work/node/k/bootstrap-kubeconfig"
winnode transfer "$target" "$work/node/k" --to 'C:\k' --private --folders "$work/node/folders.json"
winnode service apply "$target" "$work/node/services.json"

winnode node wait "$name"
winnode exec "$target" -- 'Remove-Item -LiteralPath C:\k\bootstrap-kubeconfig'

# render has written out the long command for the task that rotates logs.
log_task='JSON.parse(fs.readFileSync(0)).commands.find((line) => line.includes("winnode-logs"))'
TARGET=$target sh -c "$(node -p "$log_task" <"$work/render.json")"
