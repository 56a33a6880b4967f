"""What a run showed. Maps and values stay with the program until they are asked for."""

import functools
import html
import itertools
import json
import os
import subprocess
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ThreadmapError
from ._launch import Launch
from ._program import environment, program
from ._server import server

_run_numbers = itertools.count()


class _Run:
    def __init__(self, launch: Launch) -> None:
        self.folder = launch.folder
        self._shown_names = launch.shown_names
        self._request: dict[str, Any] = {"run": next(_run_numbers), "folder": os.getcwd()}
        self._check: dict[str, Any] = {"do": "check", "words": launch.words}
        if launch.arguments is not None:
            self._check["arguments"] = launch.arguments
        weakref.finalize(self, server.forgotten.append, self._request["run"])

    def with_users_names(self, text: str) -> str:
        for path, name in self._shown_names.items():
            text = text.replace(path, name)
        return text

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return server.ask(self._request | request)
        except ThreadmapError as error:
            raise ThreadmapError(self.with_users_names(str(error))) from None

    def check(self) -> dict[str, Any]:
        with server.lock:
            reply = self._ask(self._check)
            server.runs.add(self._request["run"])
        return reply

    def write(self, action: str, name: str, what: str = "") -> Path:
        path = self.folder / name
        with server.lock:
            if not server.has(self._request["run"]):
                self.check()
            self._ask({"do": action, "file": str(path), "what": what})
        return path

    def dump(self, what: str) -> NDArray[Any]:
        with server.lock:
            path = self.write("dump", "dump.npy", what)
            cells: NDArray[Any] = np.load(path, mmap_mode="c").view(np.ndarray)
            path.unlink()
        return cells


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str
    message: str
    array: str | None
    file: str | None
    line: int | None
    cause: str | None
    explanation: str | None
    fix: str | None


class ArrayMap:
    """One array's cells, in the shape in which it was given. Threads are numbered block by block, with x fastest."""

    def __init__(self, run: _Run, name: str, totals: dict[str, Any]) -> None:
        self._run = run
        self.name = name
        self.totals = totals

    @functools.cached_property
    def values(self) -> NDArray[Any]:
        """What it holds after the launch."""
        cells = self._run.dump(self.name)
        if complex_type := {"float2": np.complex64, "double2": np.complex128}.get(self.totals["type"]):
            return cells.view(complex_type)[..., 0]
        return cells

    @functools.cached_property
    def writer(self) -> NDArray[np.int64]:
        """The lowest thread that wrote each cell, or -1."""
        return self._run.dump(f"{self.name}.writer")

    @functools.cached_property
    def count(self) -> NDArray[np.int64]:
        """How often each cell was written."""
        return self._run.dump(f"{self.name}.count")

    @functools.cached_property
    def reader(self) -> NDArray[np.int64]:
        """The lowest thread that read each cell, or -1."""
        return self._run.dump(f"{self.name}.reader")

    @functools.cached_property
    def reads(self) -> NDArray[np.int64]:
        """How often each cell was read."""
        return self._run.dump(f"{self.name}.reads")

    def __repr__(self) -> str:
        return f"<{self.name}: {self.totals['type']}{self.totals['shape']}, {self.totals['writes']} writes>"


def flags_of(options: dict[str, object]) -> list[str]:
    """layout="lanes" is --layout=lanes, and reads=True is --reads. A list repeats its flag."""
    flags = []
    for key, given in options.items():
        name = key.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            flags += [f"--{'' if value else 'no-'}{name}"] if isinstance(value, bool) else [f"--{name}", str(value)]
    return flags


class Result:
    """`status` is "passed", "failed" or "incomplete". `report` is that of `threadmap check --json`."""

    def __init__(self, launch: Launch) -> None:
        self._run = _Run(launch)
        weakref.finalize(self._run, launch.close)
        reply = self._run.check()
        self._text = self._run.with_users_names(reply["text"])
        self._parameters: list[str] = reply["parameters"]
        self.report: dict[str, Any] = json.loads(reply["report"])
        self.status: str = self.report["status"]
        self.verdict: str = self.report["verdict"]
        self.findings = [self._finding_from(entry) for entry in self.report["findings"]]
        self.arrays = {name: ArrayMap(self._run, name, totals) for name, totals in self.report["arrays"].items()}

    def _finding_from(self, entry: dict[str, Any]) -> Finding:
        file = entry.get("file")
        return Finding(
            kind=entry["kind"],
            severity=entry["severity"],
            message=entry["message"],
            array=entry.get("array"),
            line=entry.get("line"),
            cause=entry.get("cause"),
            explanation=entry.get("explanation"),
            file=file and self._run.with_users_names(file),
            fix=entry.get("fix", {}).get("description"),
        )

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    def array_at(self, position: int) -> ArrayMap:
        """That of one of the compiled kernel's parameters, from 0."""
        return self.arrays[self._parameters[position]]

    def _call(self, before: list[str], after: list[str]) -> None:
        scene = str(self._run.write("scene", "scene.toml"))
        command = [program(), *before, scene, *after]
        done = subprocess.run(command, env=environment(), capture_output=True, text=True, errors="replace", check=False)
        if done.returncode != 0:
            raise ThreadmapError(self._run.with_users_names(done.stderr.strip().removeprefix("error: ")))

    def save(self, path: str | os.PathLike[str], **view: object) -> None:
        """Draws a .png, .svg, .pdf, .gif or .html file. The keywords are the flags of `threadmap render`."""
        self._call(["render"], ["-o", os.path.abspath(path), *flags_of(view)])

    def show(self) -> None:
        """Opens the window, and returns once it is closed."""
        self._call([], [])

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        words = f"<pre>{html.escape(self._text)}</pre>"
        try:
            page = self._run.write("page", "page.html").read_text(encoding="utf-8")
        except ThreadmapError as error:
            return f"{words}<pre>There is no picture: {html.escape(str(error))}</pre>"
        frame = (
            f'<iframe title="threadmap" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
            'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
        )
        summary = html.escape(f"{self.status}: {self.verdict}")
        return f"<details{' open' * bool(self.errors)}><summary>{summary}</summary>{words}</details>{frame}"
