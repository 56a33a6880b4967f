"""The program as a child that stays warm. Whatever a kernel does to it, this process lives on."""

import atexit
import json
import os
import select
import signal
import subprocess
import tempfile
import threading
from typing import Any

from ._errors import ThreadmapError
from ._program import environment, program

SECONDS_TO_CANCEL = 2


class Server:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.runs: set[int] = set()  # that the child has kept
        self.forgotten: list[int] = []  # the garbage collector adds to it, at any time
        self._child: subprocess.Popen[bytes] | None = None
        self._owner = 0

    def _start(self) -> "subprocess.Popen[bytes]":
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._owner = os.getpid()
        self.runs.clear()
        # In a session of its own, as a terminal's Ctrl+C would end it even while it is idle.
        self._child = subprocess.Popen(
            [program(), "serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment(),
            start_new_session=True,
        )
        return self._child

    def _living_child(self) -> "subprocess.Popen[bytes] | None":
        is_ours = self._child is not None and self._owner == os.getpid() and self._child.poll() is None
        return self._child if is_ours else None

    def has(self, run: int) -> bool:
        return self._living_child() is not None and run in self.runs

    def stop(self) -> None:
        if child := self._living_child():
            child.kill()
            child.communicate()
            self._errors.close()
        self._child = None

    def _cancel(self, child: "subprocess.Popen[bytes]") -> None:
        """Lets it clean up, and keep its runs, if it answers soon."""
        assert child.stdout
        has_answered = False
        try:
            child.send_signal(signal.SIGINT)
            has_answered = bool(select.select([child.stdout], [], [], SECONDS_TO_CANCEL)[0] and child.stdout.readline())
        finally:
            if not has_answered:
                self.stop()

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        with self.lock:
            child = self._living_child() or self._start()
            assert child.stdin
            assert child.stdout
            forgotten = [self.forgotten.pop() for _ in range(len(self.forgotten))]
            self.runs.difference_update(forgotten)
            try:
                child.stdin.write(json.dumps({**request, "forget": forgotten}).encode() + b"\n")
                child.stdin.flush()
                line = child.stdout.readline()
            except BrokenPipeError:
                line = b""
            except BaseException:
                self._cancel(child)
                raise
            if not line:
                status = child.wait()
                self._errors.seek(0)
                words = self._errors.read().decode(errors="replace")[-2000:]
                raise ThreadmapError(f"the threadmap program ended with status {status}\n{words}".strip())
            reply: dict[str, Any] = json.loads(line)
            if "refusal" in reply:
                raise ThreadmapError(reply["refusal"].strip().removeprefix("error: "))
            return reply


server = Server()
atexit.register(server.stop)
