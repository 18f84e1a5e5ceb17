#!/usr/bin/env bash
# Turns tweet_input/tweets.txt into tweet_output/output.txt. Options go on to the script:
#
#   ./run.sh --window 59
#
# Libraries that Python lacks are installed once, into the user's cache folder.
# AVERAGE_DEGREE_PYTHON names an interpreter to use as it is, with nothing installed.
[ -n "${BASH_VERSION:-}" ] || exec bash "$0" "$@" # As in `sh run.sh`.
set -u

here=$(CDPATH="" cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-~/.cache}/average-degree
libraries=(networkx msgspec tqdm)

# has PYTHON MODULE...: whether it runs and can find these modules.
has() {
  "$1" -c 'import sys, importlib.util as u
sys.exit(not all(map(u.find_spec, sys.argv[1:])))' "${@:2}" 2>/dev/null
}

# install PYTHON PIP_OPTION...: builds the environment aside and renames it, so none is half made.
install() (
  mkdir -p "$cache" && draft=$(mktemp -d "$cache/draft.XXXXXX") || exit
  trap 'rm -rf "$draft"' EXIT
  echo "run.sh: installing ${libraries[*]} into $cache, once" >&2
  exec >"$cache/install.log" 2>&1
  installer=$1
  if has "$1" pip; then # Debian's Python can make an environment, but cannot put pip in it.
    "$1" -m venv --without-pip "$draft/env" || exit
  else
    "$1" -m venv "$draft/env" || exit
    installer=$draft/env/bin/python
  fi
  pip=("$installer" -m pip install --disable-pip-version-check --only-binary :all: "${@:2}"
    --target "$(echo "$draft"/env/lib/*/site-packages)")
  # msgspec has no wheel for some platforms, and networkx is all that the script needs.
  "${pip[@]}" "${libraries[@]}" || { ! has "$1" networkx && "${pip[@]}" networkx; } || exit
  cached || { rm -rf "$cache/env" "$cache/install.log" && mv "$draft/env" "$cache/"; }
)

# Whether the cached environment works: an upgrade of Python can break it.
cached() {
  has "$cache/env/bin/python" networkx
}

choose_python() {
  cached && python=$cache/env/bin/python && return
  for name in python3 python python3.{14..10}; do # The real path: a pyenv shim is slow to start.
    python=$("$name" -c 'import sys; sys.version_info < (3, 10) or print(sys.executable)' 2>/dev/null)
    [[ -n $python ]] && break
  done
  if [[ -z $python ]]; then
    echo "run.sh: no Python 3.10 or newer was found; install one" >&2
    exit 1
  elif has "$python" "${libraries[@]}"; then
    return
  elif ! has "$python" networkx; then
    install "$python" --retries 2 || {
      echo "run.sh: networkx could not be installed (see $cache/install.log);" \
        "check the network and pip, or install it yourself" >&2
      exit 1
    }
  elif [[ -z $(find "$cache/install.log" -mmin -1440 2>/dev/null) ]]; then
    # Only speed is at stake, so wait little for the network, and try once a day at most.
    install "$python" --retries 0 --timeout 2 || echo "run.sh: going on with networkx alone" >&2
  fi
  if cached; then python=$cache/env/bin/python; fi
}

python=${AVERAGE_DEGREE_PYTHON:-}
[[ -n $python ]] || choose_python
exec "$python" "$here/src/average_degree.py" \
  "$here/tweet_input/tweets.txt" "$here/tweet_output/output.txt" "$@"
