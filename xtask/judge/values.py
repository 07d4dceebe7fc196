"""Values made from a schema: all fields, only the required, nulls, empty lists, and each variant."""

import json
import math
import random
import re
from collections.abc import Iterator
from typing import Literal

from rstr.xeger import Xeger

from spec import SCHEMAS, Direction, Json, Object, Spec

Mode = Literal["all fields", "only the required", "nulls", "empty lists"]

# Deeper than this, an object has only its required fields. Types that refer to each other would never end.
FULL_DEPTH = 4
MAX_DEPTH = 24
# The most values that one schema gets for its variants.
MAX_ROUNDS = 100

FORMATS = {
    "byte": "AAEC/w==",
    "date": "2026-01-02",
    "date-time": "2026-01-02T03:04:05.678Z",
    "duration": "P1D",
    "email": "a@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "03:04:05Z",
    "uri": "https://example.com/a",
    "uuid": "3f2b8c1e-5a47-4d09-9b6e-7c1d2e3f4a5b",
}


class File(str):
    """The content of a string whose format is binary."""


class Maker:
    """`text` is what a free string holds. A value that is `is_flat` has no JSON to say null or empty in."""

    def __init__(self, spec: Spec, direction: Direction, text: str, is_flat: bool) -> None:
        self.spec, self.direction, self.text, self.is_flat = spec, direction, text, is_flat
        self.mode: Mode = "all fields"
        # For each list of choices, how often it was chosen from, and how long it is.
        self.turns: dict[int, tuple[int, int]] = {}

    def values(self, schema: Json) -> Iterator[Json]:
        """Some may not be valid. The caller asks a validator."""
        self.mode = "all fields"
        for _ in range(MAX_ROUNDS):
            yield self.make(schema, 0)
            if all(taken >= count for taken, count in self.turns.values()):
                break
        modes: list[Mode] = ["only the required", "nulls", "empty lists"]
        for mode in modes[:1] if self.is_flat else modes:
            self.mode = mode
            yield self.make(schema, 0)

    def choose(self, key: object, choices: list[Json]) -> Json:
        taken, _ = self.turns.get(id(key), (0, 0))
        self.turns[id(key)] = (taken + 1, len(choices))
        return choices[taken % len(choices)]

    def make(self, source: Json, depth: int) -> Json:
        if depth > MAX_DEPTH:
            return None
        schema = self.flatten(source, [])
        if "const" in schema:
            return schema["const"]
        if schema.get("enum"):
            listed = [it for it in schema["enum"] if it is not None or not self.is_flat]
            return self.choose(schema["enum"], listed or [None])
        kind = schema.get("type")
        if isinstance(kind, list):
            kind = self.choose(kind, [it for it in kind if it != "null"] or ["null"])
        if kind == "object" or (
            kind is None and {"properties", "additionalProperties"} & set(schema)
        ):
            return self.make_object(schema, depth)
        if kind == "array" or (kind is None and "items" in schema):
            return self.make_array(schema, depth)
        if kind in ("integer", "number"):
            return make_number(schema, kind)
        if kind == "boolean":
            return self.mode == "all fields"
        if kind == "null":
            return None
        if kind is None and self.mode == "empty lists":
            return []
        return self.make_string(schema)

    def flatten(self, source: Json, children: list[Json]) -> Object:
        """One plain schema, with one variant chosen. `children` are the schemas that it is a part of."""
        if not isinstance(source, dict) or len(children) > MAX_DEPTH:
            return {}
        is_inherited = any(
            self.spec.inherits(child, source) and self.is_subtype(child, source) for child in children
        )
        merged = {key: it for key, it in source.items() if key not in ("$ref", "allOf")}
        if "$ref" in source:
            merged = merge(self.flatten(self.spec.target(source["$ref"]), children), merged)
        for part in source.get("allOf", []):
            merged = merge(self.flatten(part, [*children, source]), merged)

        choices = source.get("oneOf") or source.get("anyOf") or []
        discriminator = source.get("discriminator")
        if discriminator and not choices:
            choices = [{"$ref": it} for it in self.spec.subtypes(source)]
        discriminator = discriminator or self.spec.inherited_discriminator(choices)
        if self.is_flat:
            choices = [it for it in choices if not self.is_only_null(it)]
        if choices and not is_inherited:
            choice = self.choose(source, choices)
            merged = merge(merged, self.flatten(choice, [*children, source]))
            if discriminator and "$ref" in choice:
                merged = merge(merged, self.tag(discriminator, choice["$ref"], merged))
        return merged

    def is_subtype(self, child: Json, parent: Object) -> bool:
        choices = parent.get("oneOf") or parent.get("anyOf") or []
        return not choices or any(self.spec.resolve(it) is child for it in choices)

    def is_only_null(self, schema: Json) -> bool:
        schema = self.spec.resolve(schema)
        return isinstance(schema, dict) and (
            schema.get("type") == "null" or schema.get("enum") == [None]
        )

    def tag(self, discriminator: Object, reference: str, variant: Object) -> Object:
        """The schema that gives a variant its discriminator's value."""
        field, name = discriminator["propertyName"], reference.removeprefix(SCHEMAS)
        mapped = [
            tag for tag, it in discriminator.get("mapping", {}).items() if it in (reference, name)
        ]
        own = self.flatten(variant.get("properties", {}).get(field), [])
        if not mapped and ("const" in own or name not in own.get("enum", [name])):
            return {}
        tag = (mapped or [name])[0]
        # A mapping's keys are text, whatever the tag is.
        if mapped and own.get("type") in ("integer", "number", "boolean"):
            tag = json.loads(tag)
        return {"required": [field], "properties": {field: {"const": tag}}}

    def make_object(self, schema: Object, depth: int) -> Object:
        is_brief = self.mode == "only the required" or depth >= FULL_DEPTH
        required = schema.get("required", [])
        value: Object = {}
        for name, field in {
            **dict.fromkeys(required, True),
            **schema.get("properties", {}),
        }.items():
            if (is_brief and name not in required) or self.spec.is_for_other_direction(field, self.direction):
                continue
            is_null = self.is_null(field)
            value[name] = None if is_null else self.make(field, depth + 1)
        is_a_map = not schema.get("properties")
        further = schema.get("additionalProperties", is_a_map)
        if further is not False and not is_brief and self.mode != "empty lists":
            value["further"] = self.make(further, depth + 1)
        return value

    def is_null(self, schema: Json) -> bool:
        if self.mode != "nulls" or not self.spec.allows(schema, None, self.direction):
            return False
        # An object or a list that leaves out its `type` does not mean to allow all else.
        means_any = self.spec.allows(schema, 0, self.direction) and self.spec.allows(schema, "", self.direction)
        return not means_any or not {"properties", "items", "additionalProperties"} & set(
            self.flatten(schema, [])
        )

    def make_array(self, schema: Object, depth: int) -> list[Json]:
        if "prefixItems" in schema:
            return [self.make(it, depth + 1) for it in schema["prefixItems"]]
        is_empty = self.mode == "empty lists" or depth > FULL_DEPTH
        usual = 0 if is_empty else 1 if schema.get("uniqueItems") or depth > 1 else 2
        count = min(max(usual, schema.get("minItems", 0)), schema.get("maxItems", math.inf))
        items = schema.get("items")
        if items and self.is_null(items):
            return [None] * count
        return [self.make(items, depth + 1) for _ in range(count)]

    def make_string(self, schema: Object) -> str:
        media = schema.get("contentMediaType", "text/plain")
        if schema.get("contentEncoding") == "base64":
            return FORMATS["byte"]
        if schema.get("format") == "binary" or not (media.startswith("text/") or "json" in media):
            return File("a file")
        text = FORMATS.get(schema.get("format", ""), self.text)
        try:
            if not re.search(schema.get("pattern", ""), text):
                return str(Xeger(random.Random(1)).xeger(schema["pattern"]))
        except re.error:  # Python's patterns are not quite JavaScript's.
            return str(schema.get("example", text))
        return text.ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]


def make_number(schema: Object, kind: str) -> float:
    step = schema.get("multipleOf", 1 if kind == "integer" else 0.5)
    # More than a float holds, where the type is that wide.
    value = 2**53 + 1 if schema.get("format") == "int64" and step == 1 else 3 * step
    for bound, sign in (("minimum", 1), ("maximum", -1)):
        exclusive = schema.get(f"exclusive{bound.title()}", False)
        limit = schema.get(bound) if isinstance(exclusive, bool) else exclusive
        if limit is not None and (value - limit) * sign <= 0:
            value = limit if exclusive is False else limit + sign * step
    return int(value) if kind == "integer" else value


def merge(one: Object, other: Object) -> Object:
    merged = {**one, **other, "required": [*one.get("required", []), *other.get("required", [])]}
    if "properties" in one and "properties" in other:
        ours, theirs = one["properties"], other["properties"]
        both = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        merged["properties"] = {**ours, **theirs, **both}
    return merged
