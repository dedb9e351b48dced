#!/usr/bin/env bash
# Makes sure that the tests have a Chromium that starts: Playwright's own, else Debian's.
set -uo pipefail
cd "$(dirname "$0")/.."

starts() { .venv/bin/python -c $'from tests.browser import chromium\nwith chromium(): pass' 2>/dev/null; }
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

starts && exit
echo "Installing Chromium for the tests."
if .venv/bin/python -m playwright install --only-shell chromium &>/dev/null; then
    starts || .venv/bin/python -m playwright install-deps chromium
else
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium-headless-shell >/dev/null
fi
starts || {
    echo "Chromium does not start. Install it with your package manager, and run make test again." >&2
    exit 1
}
