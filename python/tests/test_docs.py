"""Every command and Python block of the docs runs as it is printed. The Rust block is a doctest."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import SAMPLES

ROOT = SAMPLES.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|console|python)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, env={**os.environ, "PATH": path})
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def run_commands(script):
    # Building and testing is what is going on here, so make only says what it would do.
    shell(f'make() {{ command make --dry-run --directory "{ROOT}" "$@"; }}\n{script}')


def check_transcript(transcript):
    for command, printed in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE):
        assert shell(command).rstrip() == printed.rstrip()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_page(page):
    Path("sample_scenes").symlink_to(SAMPLES)
    names = {}
    for language, text in blocks(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "console":
            check_transcript(text)
        else:
            run_commands(text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)$", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
