#!/usr/bin/env bash
# drive.sh PROGRAM [STEP...]
# Opens the program, leaves screen.xwd, takes the steps as a user would, and quits. It runs under on-a-display, with
# or without a nested on-weston. A step opens a launch with one more block, and waits for that block's colour.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT

# As xwd keeps them: blue, green, red.
block_colors=('\xe9\xb4\x56' '\x00\x9f\xe6' '\x73\x9e\x00' '\x42\xe4\xf0' '\xa7\x79\xcc')
blocks=2

wait_until() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" && exit 1; }
    sleep 0.2
  done
}
outside() { DISPLAY=${OUTER_DISPLAY-$DISPLAY} "$@"; }
# xwd fails if a window goes while it looks.
capture() { outside xwd -root -silent >now.xwd 2>/dev/null; }
shows() { wait_until capture && LC_ALL=C grep -qaP "($1.){40}" now.xwd; }
shows_the_last_block() { shows "${block_colors[blocks - 1]}"; }
is_covered() { ! shows "${block_colors[1]}"; }
is_still() { cp now.xwd screen.xwd && sleep 0.7 && shows_the_last_block && cmp -s now.xwd screen.xwd; }
has_title() { xdotool search --name "$1" >/dev/null; }
has_copied_a_png() { xclip -selection clipboard -t image/png -o 2>/dev/null >copied.png && grep -qa IEND copied.png; }
has_ended() { ! kill -0 "$program" 2>/dev/null; }

# Xvfb has no window manager to do it.
focus() { [[ -v WAYLAND_DISPLAY ]] || xdotool search --onlyvisible --class "$1" windowfocus; }

write_next_launch() {
  blocks=$((blocks + 1))
  if shows_the_last_block; then echo "block $blocks is there too soon" && exit 1; fi
  file="$PWD/线程 $blocks.cu"
  cat >"$file" <<CODE
__global__ void k(int* y) { y[blockIdx.x * 2 + threadIdx.x] = 1; } // 线程
int main() { int* y; cudaMalloc(&y, $blocks * 2 * sizeof(int)); k<<<$blocks, 2>>>(y); }
CODE
}

step_next_lesson() {
  wait_until has_title 'Eight cells'
  xdotool key Next
  wait_until has_title 'Local and global'
}

step_paste() {
  write_next_launch
  local copy=(xclip -selection clipboard)
  [[ ! -v WAYLAND_DISPLAY ]] || copy=(wl-copy)
  "${copy[@]}" <"$file" >/dev/null 2>&1
  outside xdotool sleep 0.5 key ctrl+v
  wait_until shows_the_last_block
}

step_copy() {
  xdotool key ctrl+e sleep 1.5 mousemove 190 433 sleep 0.3 mousedown 1 sleep 0.2 mouseup 1 sleep 0.2 mousemove 640 100
  wait_until has_copied_a_png
  sleep 1 # for the sheet to close
}

step_drop() {
  write_next_launch
  "$here/drag-source" "$file" dragging &
  wait_until is_covered
  outside xdotool mousemove 600 300 sleep 0.3 mousedown 1 sleep 0.3 mousemove 630 300 sleep 0.3 mousemove 640 300
  wait_until test -e dragging
  outside xdotool sleep 0.5 mousemove 650 140 sleep 0.5 mousemove 640 140 sleep 0.5 mouseup 1
  wait_until shows_the_last_block
  outside xdotool click 1
}

step_dialog() {
  write_next_launch
  mv "$file" chosen.cu
  outside xdotool key ctrl+o
  wait_until is_covered
  wait_until focus zenity
  outside xdotool sleep 1 key ctrl+l sleep 0.5 type "$PWD/chosen.cu"
  outside xdotool sleep 1 key Return
  wait_until shows_the_last_block
  wait_until focus threadmap
}

"$1" &
program=$!
wait_until shows_the_last_block
# A nested Weston follows only the pointer's steps. In a corner, the two agree on where it is.
outside xdotool mousemove 1279 719 sleep 0.1 mousemove 0 0 sleep 0.1 mousemove 640 100
# The first frames come before the compositor has told the window its scale.
wait_until is_still
for step in "${@:2}"; do "step_$step"; done
outside xdotool key ctrl+q
wait_until has_ended
wait "$program"
