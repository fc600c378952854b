"""The JSON Schema of a spec, in draft-07 keywords, which every editor reads."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from costspec.language.model import Document

SCHEMA_FILE = "costspec-v1.schema.json"


class _Generator(GenerateJsonSchema):
    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        if schema.get("default") is None:
            return self.generate_inner(schema["schema"])
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_text() -> str:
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
