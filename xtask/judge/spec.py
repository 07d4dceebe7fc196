"""The spec as it is written. Nothing here knows the generator's normal form, so it shares no blind spot."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import groupby
from typing import Any, Literal
from urllib.parse import unquote

from jsonschema import Draft202012Validator, validators
from openapi_schema_validator import OAS30ReadValidator, OAS30WriteValidator, oas30_format_checker

Json = Any
Object = dict[str, Any]
Direction = Literal["request", "response"]

SCHEMAS = "#/components/schemas/"
CHOOSING = ("oneOf", "anyOf", "discriminator")


def one_of(validator: Any, choices: Json, value: Json, schema: Object) -> Iterator[Any]:
    """With a discriminator, the alternatives themselves may well overlap."""
    yield from PLAIN["anyOf" if "discriminator" in schema else "oneOf"](
        validator, choices, value, schema
    )


# These say whether a value that was made is valid. Its discriminator is right already,
# so they don't follow one.
PLAIN = Draft202012Validator.VALIDATORS
UNIONS = {"allOf": PLAIN["allOf"], "anyOf": PLAIN["anyOf"], "oneOf": one_of}
VALIDATORS = {
    "request": validators.extend(OAS30WriteValidator, UNIONS),
    "response": validators.extend(OAS30ReadValidator, UNIONS),
    "3.1": validators.extend(Draft202012Validator, UNIONS),
}

# Its own check of base64 raises on text that is not ASCII.
FORMAT_CHECKER = deepcopy(oas30_format_checker)
FORMAT_CHECKER.checks("byte", (ValueError, TypeError))(FORMAT_CHECKER.checkers["byte"][0])


class Spec:
    def __init__(self, root: Object) -> None:
        self.root = root
        self.is_3_1 = str(root["openapi"]).startswith("3.1")
        self.schemas: Object = root.get("components", {}).get("schemas", {})
        self.acyclic = self.without_cycles()
        self.validators = {
            name: kind(self.acyclic, format_checker=FORMAT_CHECKER)
            for name, kind in VALIDATORS.items()
        }
        self._subtypes: dict[int, list[str]] = {}

    def without_cycles(self) -> Object:
        """The spec for a validator, which would follow a parent and its subtypes round for ever.

        Each subtype has a copy of its parents, without their choice of subtypes.
        """
        root = deepcopy(self.root)
        for name, child in self.schemas.items():
            if isinstance(child, dict) and "allOf" in child:
                parts = [self.as_a_parent(part, [child]) for part in child["allOf"]]
                root["components"]["schemas"][name]["allOf"] = parts
        return root

    def as_a_parent(self, part: Json, children: list[Json]) -> Json:
        parent = self.resolve(part)
        if not isinstance(parent, dict) or any(parent is it for it in children):
            return part
        choices = parent.get("oneOf") or parent.get("anyOf") or []
        is_of_subtypes = not choices or any(self.inherits(it, parent) for it in choices)
        own = {key: it for key, it in parent.items() if not (is_of_subtypes and key in CHOOSING)}
        if "allOf" in own:
            own["allOf"] = [self.as_a_parent(it, [*children, parent]) for it in own["allOf"]]
        return part if own == parent else own

    def target(self, reference: str) -> Json:
        value: Json = self.root
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            value = value[int(key)] if isinstance(value, list) else value[key]
        return value

    def resolve(self, value: Json) -> Json:
        while isinstance(value, dict) and "$ref" in value:
            value = self.target(value["$ref"])
        return value

    def subtypes(self, parent: Object) -> list[str]:
        """The references of the components that have `parent` in their `allOf`, at any depth."""
        if id(parent) not in self._subtypes:
            names = [name for name, it in self.schemas.items() if self.inherits(it, parent)]
            self._subtypes[id(parent)] = [SCHEMAS + name for name in names]
        return self._subtypes[id(parent)]

    def inherited_discriminator(self, choices: list[Json]) -> Object | None:
        """That of a parent which all the choices have."""
        parents = (it for it in self.schemas.values() if isinstance(it, dict) and choices)
        for parent in parents:
            if "discriminator" in parent and all(self.inherits(it, parent) for it in choices):
                return dict(parent["discriminator"])
        return None

    def inherits(self, child: Json, parent: Object) -> bool:
        pending, seen = [self.resolve(child)], set()
        while pending:
            schema = pending.pop()
            if isinstance(schema, dict) and id(schema) not in seen:
                seen.add(id(schema))
                parts = [self.resolve(part) for part in schema.get("allOf", [])]
                if any(part is parent for part in parts):
                    return True
                pending += parts
        return False

    def allows(self, schema: Json, value: Json, direction: Direction) -> bool:
        errors = self.validators["3.1" if self.is_3_1 else direction].descend(value, schema)
        # 3.1 leaves it to us that a field for the other direction is not required.
        return all(self.is_excused(error, direction) for error in errors)

    def is_excused(self, error: Any, direction: Direction) -> bool:
        if error.context:
            by_choice = groupby(error.context, lambda it: it.relative_schema_path[0])
            return any(all(self.is_excused(it, direction) for it in errors) for _, errors in by_choice)
        if error.validator != "required":
            return False
        missing = [name for name in error.validator_value if name not in error.instance]
        return all(
            self.is_for_other_direction(error.schema.get("properties", {}).get(name), direction)
            for name in missing
        )

    def is_for_other_direction(self, field: Json, direction: Direction) -> bool:
        if not isinstance(field, dict):
            return False
        parts = [
            *field.get("allOf", []),
            *([self.target(field["$ref"])] if "$ref" in field else []),
        ]
        is_marked = field.get("readOnly" if direction == "request" else "writeOnly") is True
        return is_marked or any(self.is_for_other_direction(part, direction) for part in parts)
