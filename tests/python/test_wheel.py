"""The wheel, in a new environment outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_readmes_example_runs_from_the_wheel(tmp_path):
    subprocess.run([ROOT / "run", "wheel", tmp_path], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    assert "py3-none-manylinux" in wheel.name
    home = tmp_path / "a new environment"
    own = ("THREADMAP", "PYTHONPATH", "CUDA", "CMAKE", "CXX", "LD_")
    clean = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    clean |= {"PATH": f"{home}/bin:/usr/bin:/bin", "XDG_DATA_HOME": str(tmp_path)}

    def output_of(*words):
        return subprocess.run(words, env=clean, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout

    output_of(sys.executable, "-m", "venv", home)
    output_of("python", "-m", "pip", "install", "--quiet", f"{wheel}[numba]")
    (tmp_path / "example.py").write_text(re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[0])
    assert "passed" in output_of("python", "example.py")
    assert "<svg" in (tmp_path / "figure.svg").read_text()
    version = output_of("python", "-c", "import threadmap; print(threadmap.__version__)")
    assert output_of("threadmap", "--version") == f"threadmap {version}"
    assert "✓" in output_of("threadmap", "check", "fragments")  # NVIDIA's headers
    assert "✓" in output_of("threadmap", "check", "copies")  # its nvcc, with the machine's g++
    output_of("threadmap", "render", "volume", "-o", "volume.png")
    assert (tmp_path / "volume.png").read_bytes().startswith(b"\x89PNG")
