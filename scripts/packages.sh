#!/usr/bin/env bash
# Sourced by the other scripts.

# install_packages LIST...: installs those Debian packages of the list files that are missing.
install_packages() {
  local wanted missing=() offered=() package as_root=()
  mapfile -t wanted < <(grep -hv '^#' "$@")
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. If the build fails, install your system's equivalents of:" >&2
    echo "  ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run:" >&2
      echo "  apt-get install ${missing[*]}" >&2
      return 2
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  # Debian 13 lacks the cell library, for one. The build or a test says if it is needed.
  for package in "${missing[@]}"; do
    if apt-cache show "$package" &>/dev/null; then
      offered+=("$package")
    else
      echo "This system has no package $package" >&2
    fi
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${offered[@]}" >/dev/null
}
