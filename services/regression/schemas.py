"""JSON Schemas of what other programs read and write, made from the models."""

from typing import Any

from cortiq.session.session import Session
from services.regression.files import RegressionTest
from services.runs.verdict.assessment import Assessment


def schema(name: str) -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    if name == "report":
        return dialect | Assessment.model_json_schema(mode="serialization")
    return dialect | (Session if name == "session" else RegressionTest).model_json_schema()
