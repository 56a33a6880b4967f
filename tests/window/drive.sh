#!/usr/bin/env bash
# Opens the program $1, leaves screen.xwd, goes to the next lesson and quits.
set -euo pipefail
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
has_ended() { ! kill -0 "$program" 2>/dev/null; }
shows_a_second_block() { xwd -root -silent >screen.xwd && LC_ALL=C grep -qaP '(\x00\x9f\xe6.){40}' screen.xwd; }

"$1" &
program=$!
wait_until has_title 'Eight cells'
wait_until shows_a_second_block
xdotool mousemove 640 200 key Next
wait_until has_title 'Local and global'
xdotool key ctrl+q
wait_until has_ended
wait "$program"
