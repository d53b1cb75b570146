"""Each route validates, calls one function and serialises."""

from lmscore.api.endpoints import ENDPOINTS
from lmscore.api.routes import models, operations, pages, parse, rank, score, train

__all__ = ["ENDPOINTS", "models", "operations", "pages", "parse", "rank", "score", "train"]
