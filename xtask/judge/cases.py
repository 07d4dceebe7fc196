"""The calls to make of one operation, each with the response that it will get."""

from dataclasses import dataclass, field
from itertools import cycle
from typing import ClassVar

from spec import Direction, Json, Object, Spec
from values import Maker

# Symbols that mean something in a URL or a form. A header has only ASCII, and a path no second `/`.
TEXTS = {
    "body": 'é &=+%/?#"[x]',
    "query": "é&=+%/?#[x]",
    "path": "é &=+%?#",
    "header": "a&b",
    "cookie": "é ;=",
}

# The keys that give a schema a type.
TYPED = {
    *("$ref", "allOf", "anyOf", "const", "enum", "items", "oneOf", "properties", "type"),
    *("format", "pattern", "minimum", "maximum"),
}


@dataclass
class Response:
    """`status` is as the spec names it."""

    status: str = ""
    media: str | None = None
    is_json: bool = False
    body: Json = None
    headers: Object = field(default_factory=dict)


class Operation:
    # The responses of the spec that any operation has already tested.
    covered: ClassVar[set[int]] = set()

    def __init__(self, spec: Spec, plan: Object) -> None:
        self.spec, self.plan = spec, plan
        self.route = f"{plan['method']} {plan['path']}"
        item = spec.resolve(spec.root["paths"][plan["path"]])
        self.source: Object = item[plan["method"].lower()]
        self.security = self.source.get("security", spec.root.get("security", []))
        parameters = map(
            spec.resolve, [*item.get("parameters", []), *self.source.get("parameters", [])]
        )
        given = (
            it for it in parameters if it["in"] != "header" or it["name"] not in plan["sdk_headers"]
        )
        self.parameters: Object = {f"{it['in']} {it['name']}": it for it in given}
        self.body: Object | None = (
            spec.resolve(self.source["requestBody"]) if plan["request"] else None
        )
        # The places for which no valid value could be made.
        self.gaps: list[str] = []

    def cases(self) -> list[tuple[Object, Response]]:
        """The inputs by such names as `query limit` and `body`."""
        requests, responses = self.requests(), self.responses() or [Response()]
        count = max(len(requests), len(responses))
        return [case for _, case in zip(range(count), zip(cycle(requests), cycle(responses)))]

    def values(self, place: str, schema: Json, direction: Direction, text: str, is_flat: bool) -> list[Json]:
        values = valid_values(self.spec, schema, direction, text, is_flat)
        if not values:
            self.gaps.append(place)
        return values

    def requests(self) -> list[Object]:
        choices: dict[str, list[Json]] = {}
        required = set()
        for key, it in self.parameters.items():
            choices[key] = self.values(key, schema_of(it), "request", TEXTS[it["in"]], True)
            required |= {key} if it.get("required") or it["in"] == "path" else set()
        if self.body is not None:
            media, kind = self.plan["request"]["media"], self.plan["request"]["format"]
            schema = entry_of(self.body, media).get("schema", {})
            is_typed = kind in ("json", "form", "multipart")
            values = (
                self.values("body", self.with_files(schema), "request", TEXTS["body"], kind != "json")
                if is_typed
                else [TEXTS["body"]]
            )
            choices["body"] = [it for it in values if it is not None]
            required |= {"body"} if self.body.get("required") else set()
            if media.endswith("/*") and media not in ("*/*", "application/*", "text/*"):
                choices["header Content-Type"] = [media.replace("*", "example")]
                required |= {"header Content-Type"} if "body" in required else set()
        if not all(choices[key] for key in required):
            return []
        rounds = range(max(map(len, choices.values()), default=0))
        full = [{key: it[turn % len(it)] for key, it in choices.items() if it} for turn in rounds]
        return [*full, {key: choices[key][-1] for key in required}]

    def with_files(self, schema: Json) -> Json:
        """In 3.1, a multipart field that has no type is a file."""
        form, request = self.spec.resolve(schema), self.plan["request"]
        if not self.spec.is_3_1 or request["format"] != "multipart" or self.body is None:
            return schema
        encoding = entry_of(self.body, request["media"]).get("encoding", {})
        files = {
            name: {"format": "binary"}
            for name, field in form.get("properties", {}).items()
            if not TYPED & set(field) and "json" not in encoding.get(name, {}).get("contentType", "")
        }
        return {**form, "properties": {**form["properties"], **files}} if files else schema

    def responses(self) -> list[Response]:
        responses = []
        for status, choice in self.plan["responses"].items():
            source = self.spec.resolve(self.source["responses"][status])
            headers = {}
            for name, header in source.get("headers", {}).items():
                header = self.spec.resolve(header)
                values = self.values(
                    f"response {status} header {name}",
                    schema_of(header),
                    "response",
                    TEXTS["header"],
                    True,
                )
                if values and name.lower() not in (
                    "content-length",
                    "content-type",
                    "content-encoding",
                    "transfer-encoding",
                ):
                    headers[name] = (values[0], "content" in header)
            if status.startswith("1"):
                continue
            if choice is None:
                responses.append(Response(status, headers=headers))
            elif choice["format"] != "json":
                responses.append(Response(status, choice["media"], False, "é text", headers))
            else:
                schema = entry_of(source, choice["media"]).get("schema", {})
                # An error's body has the queries of its links hidden, so its text has none.
                bodies = self.values(f"response {status}", schema, "response", 'é "\\ text', False)
                # Many operations share an error, and one that has all its variants is enough.
                if id(source) in self.covered and not status.startswith("2"):
                    bodies = bodies[:1]
                self.covered.add(id(source))
                responses += [Response(status, choice["media"], True, it, headers) for it in bodies]
        return responses


def valid_values(spec: Spec, schema: Json, direction: Direction, text: str, is_flat: bool) -> list[Json]:
    values: list[Json] = []
    for value in Maker(spec, direction, text, is_flat).values(schema):
        # A query and a form have no way to say an empty object.
        if (
            value not in values
            and not (is_flat and value == {})
            and spec.allows(schema, value, direction)
        ):
            values.append(value)
    return values


def schema_of(parameter: Object) -> Json:
    entry = next(iter(parameter.get("content", {}).values()), parameter)
    return entry.get("schema", {})


def entry_of(message: Object, media: str) -> Object:
    def plain(media: str) -> str:
        return media.replace(" ", "").lower()

    return next(it or {} for key, it in message["content"].items() if plain(key) == plain(media))
