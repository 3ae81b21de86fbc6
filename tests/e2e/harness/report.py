"""Reading JSON reports."""
import functools
import json
from pathlib import Path

import jsonschema

SCHEMA = Path(__file__).resolve().parents[3] / "schema" / "report.schema.json"


@functools.cache
def _validator():
    schema = json.loads(SCHEMA.read_text())
    validator = jsonschema.validators.validator_for(schema)
    validator.check_schema(schema)
    return validator(schema)


def parse_report(text):
    """Fails unless text is a report that follows the schema."""
    report = json.loads(text)
    _validator().validate(report)
    return report


def parse_as(name, text):
    """Fails unless text follows that one of the schema's definitions."""
    value = json.loads(text)
    whole = _validator()
    type(whole)({"$defs": whole.schema["$defs"],
                 "$ref": f"#/$defs/{name}"}).validate(value)
    return value
