import subprocess
import sys
from pathlib import Path

from tests.data import ROOT
from tests.processes import Service

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def test_generated_requests_get_the_answers_described(tmp_path):
    with Service(tmp_path, max_generated_words=10_000) as service:
        service.train("default", text="a b\nb c")
        command = [Path(sys.executable).with_name("schemathesis"), "run", ROOT / "openapi.yaml"]
        command += ["--url", service.url, "--seed", "1", "--max-examples", "40"]
        command += ["--checks", ",".join(CHECKS), "--generation-database", "none", "--no-color"]
        command += ["--phases", "coverage,fuzzing"]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == 0, done.stdout
        assert '"endpoint":"/rank","status":200' in service.log()
        assert "late_compile" not in service.log()
