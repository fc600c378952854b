"""The JSON Schema of a spec, in draft-07 keywords, which every editor reads."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from costspec.language.model import Document

SCHEMA_FILE = "costspec-v1.schema.json"


class _Generator(GenerateJsonSchema):
    """Leaves out nulls, since None only stands for a key that is left out, and the titles of fields."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        """An optional key has the schema of its value alone."""
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """A default is stated unless it is None."""
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        """Never: a title would only repeat the key."""
        return False


def schema_text() -> str:
    """The schema exactly as it is published."""
    schema = Document.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_Generator)
    definitions = schema.pop("$defs")
    whole = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **schema,
        "title": "costspec, version 1",
        "anyOf": [{"required": ["labels"]}, {"required": ["teams"]}],
        "definitions": definitions,
    }
    return json.dumps(whole, indent=2) + "\n"
