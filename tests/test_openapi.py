import yaml
from openapi_spec_validator import validate

from tests.data import ROOT


def test_the_committed_document_is_current(service):
    served = service.http.get("/openapi.yaml").text
    assert served == (ROOT / "openapi.yaml").read_text(), "run `make openapi`"
    validate(yaml.safe_load(served))
