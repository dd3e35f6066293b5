#!/usr/bin/env bash
# Bash completion for mmalab. It asks the program, so it cannot fall behind it.

_mmalab() {
  local program=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]}
  local previous=${COMP_WORDS[COMP_CWORD - 1]} words
  if ((COMP_CWORD == 1)); then
    words=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
  elif [[ $current == -* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
      grep -oE '^  (-[^-]*)?--[a-z-]+' | grep -oE -- '--[a-z-]+')
  elif [[ $previous == --arch ]]; then
    words=$("$program" list --names)
  elif [[ $previous == --* ]]; then
    words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null |
      sed -n "s/^  ${previous//[^a-z-]/} \([a-z0-9-]*|[a-z0-9|-]*\).*/\1/p" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$current")
}

complete -o default -F _mmalab mmalab
