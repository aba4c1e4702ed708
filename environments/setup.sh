# shellcheck shell=bash
# Makes conda environments under $envs, with whichever package manager is at hand.
: "${envs:?the folder for environments must be set}"

micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0

fetch_micromamba() {
  local platform checksum
  case $(uname -sm) in
    "Linux x86_64") platform=linux-64 checksum=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3 ;;
    "Linux aarch64") platform=linux-aarch64 checksum=9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7 ;;
    *)
      echo "dev: Sidelight builds on 64-bit Linux, and this is $(uname -sm)." >&2
      return 1
      ;;
  esac
  local url=${SIDELIGHT_MICROMAMBA_URL:-$micromamba_release}/micromamba-$platform
  local download=$envs/bin/micromamba.download
  echo "Fetching $url" >&2
  mkdir -p "$envs/bin"
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --output "$download" "$url"
  else
    wget --quiet --output-document "$download" "$url"
  fi || {
    rm -f "$download"
    echo "dev: could not download micromamba with curl or wget; install micromamba, mamba or conda." >&2
    return 1
  }
  if [[ $(sha256sum <"$download") != "$checksum "* ]]; then
    rm -f "$download"
    echo "dev: $url has the wrong checksum and was not run; try again, or install micromamba, mamba or conda." >&2
    return 1
  fi
  chmod +x "$download"
  mv "$download" "$envs/bin/micromamba"
}

# Prints the path of micromamba, mamba or conda. A shell that has them only as functions exports the paths.
package_manager() {
  local candidate
  for candidate in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}" "$envs/bin/micromamba"; do
    type -P "$candidate" && return
  done
  fetch_micromamba && echo "$envs/bin/micromamba"
}

# ensure_environment NAME FILE: makes the environment again if FILE changed, it moved, or it is unfinished.
ensure_environment() {
  local prefix=$envs/$1 stamp manager
  stamp="$prefix $(sha256sum <"$2")"
  [[ -f $prefix/.complete && $(<"$prefix/.complete") == "$stamp" ]] && return
  manager=$(package_manager) || return
  echo "Setting up the $1 environment with ${manager##*/}. This happens once, and can take a few minutes." >&2
  rm -rf "$prefix"
  # Objects made by another toolchain, or in another place, would not link.
  [[ $1 != build ]] || rm -rf "$envs/../build"
  CONDA_CHANNELS=conda-forge CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$manager" env create --quiet --prefix "$prefix" --file "$2" >&2 || return
  echo "$stamp" >"$prefix/.complete"
}
