import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor
from playwright.sync_api import expect, sync_playwright

EXAMPLE = Path(__file__).parents[2] / "examples/notebook.ipynb"


def executed(notebook, folder):
    return ExecutePreprocessor(timeout=300, allow_errors=True).preprocess(notebook, {"metadata": {"path": folder}})[0]


def test_the_magic_runs_a_program_and_names_a_bad_flag(tmp_path):
    program = """#include <cstdio>
__global__ void k(int* out) { out[threadIdx.x] = threadIdx.x; }
int main(int, char** words) {
  int* out; cudaMallocManaged(&out, 16); k<<<1, 4>>>(out); cudaDeviceSynchronize(); printf("%s %d", words[1], out[3]);
}"""
    cells = [
        "import threadmap",
        "%%threadmap --argv '<b>' --color thread\n" + program,
        "%%threadmap --grod 1\n" + program,
    ]
    notebook = executed(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells]), tmp_path)
    shown = notebook.cells[1].outputs[0].data
    assert "<b> 3" in shown["text/plain"]
    assert "<b> 3" not in shown["text/html"]
    assert "--grod" in notebook.cells[2].outputs[0].text


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_example_is_live_in_a_browser(tmp_path):
    notebook = executed(nbformat.read(EXAMPLE, 4), tmp_path)
    assert [output for cell in notebook.cells for output in cell.get("outputs", []) if "evalue" in output] == []
    page_file = tmp_path / "notebook.html"
    page_file.write_text(HTMLExporter(template_name="basic").from_notebook_node(notebook)[0], encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(page_file.as_uri())
        expect(page.locator("details[open]")).to_contain_text(
            "cell.cu:4: error: 4 of 20 cells of out are never written"
        )
        expect(page.locator("iframe")).to_have_count(3)
        for number, words in enumerate(
            [r"what thread 0 of block 0 reads", r"\[\d\]\[\d\]Offset", r"values\[\d+\]: lane \d+"]
        ):
            frame = page.frame_locator("iframe").nth(number)
            expect(frame.locator("canvas")).to_be_visible()
            expect(frame.locator("body")).not_to_contain_text(re.compile(words))
            frame.locator("canvas").press("ArrowRight")
            expect(frame.locator("body")).to_contain_text(re.compile(words))
        page.screenshot(path=tmp_path / "notebook.png", full_page=True)
        assert problems == []
