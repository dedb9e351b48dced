#!/usr/bin/env bash
# Installs Abreast into .venv, on Python 3.11 where there is any way to get it.
set -euo pipefail
cd "$(dirname "$0")/.."

# Prints the first of the candidates that passes the version test and can make an environment.
first_python() {
    local test=$1 candidate
    shift
    for candidate in "$@"; do
        if "$candidate" -c "import sys, ensurepip; assert sys.version_info[:2] $test" 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

fetch_python() {
    echo "Python 3.11 with venv is not installed. Fetching one into .tools, with uv." >&2
    local PATH="$PWD/.tools/bin:$PATH"
    command -v uv >/dev/null ||
        python3 -m pip install --quiet --target .tools uv >&2 ||
        curl -LsSf --connect-timeout 10 https://astral.sh/uv/install.sh |
        UV_UNMANAGED_INSTALL="$PWD/.tools/bin" sh >&2
    uv python install --no-bin --install-dir .tools/python 3.11 >&2 &&
        first_python '== (3, 11)' "$PWD"/.tools/python/*/bin/python3.11
}

newer_python() {
    first_python '> (3, 11)' python3 python python3.{12..15} || return
    echo "Going on with a newer Python. DashInfer needs 3.11, so models will run on llama.cpp," \
        "which reads long prompts more slowly. To change that, install Python 3.11, delete .venv" \
        "and run make again." >&2
}

if ! .venv/bin/python -c "import pip" 2>/dev/null; then
    installed=(python3.11 python3 python "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.11*/bin/python)
    python=$(first_python '== (3, 11)' "${installed[@]}" || fetch_python || newer_python) || {
        echo "Abreast needs Python 3.11 or later, with venv, and none could be found or fetched." \
            "Install one (on Debian or Ubuntu: sudo apt install python3-venv) and run make again." >&2
        exit 1
    }
    "$python" -m venv --clear .venv
fi

pip_install() { .venv/bin/python -m pip install --disable-pip-version-check "$@"; }

pip_install --quiet "$(grep '^pip==' requirements.txt)"
# The ordinary build of torch brings gigabytes of CUDA libraries.
pip_install --no-deps --retries 0 --timeout 10 \
    --index-url "${TORCH_INDEX_URL:-https://download.pytorch.org/whl/cpu}" \
    "$(grep '^torch==' requirements.txt)" 2>/dev/null ||
    echo "PyTorch's CPU build is out of reach, so the ordinary, larger one is installed."
pip_install -r requirements.txt -e .
