"""The API reference and the playground."""

from flask import Response

from lmscore.api.access import Access
from lmscore.api.endpoints import endpoint
from lmscore.api.openapi import openapi_yaml
from lmscore.api.service import Service


@endpoint("GET", "/openapi.yaml", Access.PAGE, answers={200: "application/yaml"})
def openapi(_: Service) -> Response:
    """This API as OpenAPI 3.1."""
    return Response(openapi_yaml(), content_type="application/yaml")
