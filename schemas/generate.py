"""Writes the JSON Schemas in this folder from the models. Run it with `make schemas`."""

import json
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema

from blobgate.result import Result
from blobgate.rules import Routing
from blobgate.service.notify.events import Event

FOLDER = Path(__file__).parent


class _Published(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        """A title that repeats the key says nothing."""
        return False


def documents() -> dict[str, str]:
    """The text of each schema, by its file's name."""
    schemas = {
        "routes": Routing.model_json_schema(schema_generator=_Published, mode="validation"),
        "result": Result.model_json_schema(schema_generator=_Published, mode="serialization"),
        "event": Event.model_json_schema(schema_generator=_Published, mode="serialization"),
    }
    return {
        f"{name}.schema.json": json.dumps({"$schema": _Published.schema_dialect} | schema, indent=2) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for name, text in documents().items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
