#!/usr/bin/env bash
# Opens the program $1 on an X server of its own, leaves screen.xwd, goes to the next lesson and quits.
set -euo pipefail
unset WAYLAND_DISPLAY
trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT

wait_until() {
  for _ in {1..600}; do
    if "$@"; then return; fi
    sleep 0.1
  done
  echo "gave up waiting for: $*"
  exit 1
}
has_title() { xdotool search --name "$1" >/dev/null; }
shows_a_second_block() { xwd -root -silent >screen.xwd && LC_ALL=C grep -qaP '(\x00\x9f\xe6.){40}' screen.xwd; }

Xvfb -displayfd 3 -nolisten tcp -screen 0 1280x720x24 3>display 2>/dev/null &
wait_until test -s display
DISPLAY=:$(<display)
export DISPLAY
"$1" &
program=$!
wait_until has_title 'Eight cells'
wait_until shows_a_second_block
xdotool mousemove 640 200 key Next
wait_until has_title 'Local and global'
xdotool key ctrl+q
wait "$program"
