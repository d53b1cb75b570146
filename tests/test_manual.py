"""The examples in the README and the manual run, and print what they are said to."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from tests.data import ROOT
from tests.processes import Service, clean_environment

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("manual"), "--demo", ROOT / "examples/demo") as service:
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = clean_environment(url=service.url) | {"PATH": path}

        def run(language, code):
            code = code.replace("curl localhost:8000", f"curl -sS --fail-with-body {service.url}")
            command = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
            done = subprocess.run([*command, code], cwd=ROOT, env=environment, capture_output=True)
            assert done.returncode == 0, (code, done.stdout, done.stderr)
            return done.stdout

        yield run


def shortened(answer, shown):
    if isinstance(shown, dict):
        return {name: shortened(answer[name], shown[name]) for name in shown}
    if isinstance(shown, list):
        return [shortened(*pair) for pair in zip(answer, shown, strict=True)]
    return approx(answer, rel=1e-5) if isinstance(answer, float) else answer


def test_the_readme_shows_real_answers(run):
    examples = re.findall(r"(?m)^(curl .*)\n# (.*)$", PAGES[0].read_text())
    assert len(examples) == 4
    for command, shown in examples:
        assert shortened(json.loads(run("sh", command)), json.loads(shown)) == json.loads(shown)


def test_the_manuals_examples_run(run):
    text = "".join(page.read_text() for page in PAGES[1:])
    examples = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", text)
    assert len(examples) > 5
    for example in examples:
        assert run(*example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
