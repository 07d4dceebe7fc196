"""Hands a request to openapi-core, which decodes it and validates it against the spec."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, unquote

from jsonschema_path import SchemaPath
from openapi_core import V30RequestUnmarshaller, V31RequestUnmarshaller
from openapi_core.exceptions import OpenAPIError
from openapi_core.testing import MockRequest
from openapi_core.unmarshalling.request.datatypes import RequestUnmarshalResult
from werkzeug.datastructures import MultiDict

from cases import Operation, entry_of
from exchange import Request
from spec import Json, Object, Spec

HOST = "http://judge.invalid"
FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")

# It does not check OAuth, and warns of that each time.
warnings.filterwarnings("ignore", "Unsupported scheme type")


class Reader:
    """Reads one input at a time, so that a fault in one hides nothing in the others."""

    def __init__(self, operation: Operation, request: Request) -> None:
        self.operation, self.request = operation, request
        path, _, query = request.target.partition("?")
        # It parses the path as a URL once more, and decodes nothing. So these stay encoded until it is done.
        self.path = unquote(re.sub("%(23|25|2F|3F)", r"%25\1", path))
        self.query = parse_qsl(query, keep_blank_values=True)

    def parameter(self, key: str) -> tuple[Json, list[str]]:
        source = self.operation.parameters[key]
        result = self.read({"parameters": [prepared(source)]})
        found = getattr(result.parameters, source["in"]).get(source["name"])
        is_encoded = source["in"] == "path" and isinstance(found, str)
        return unquote(found) if is_encoded else found, list(causes(result.errors))

    def body(self) -> tuple[Json, list[str]]:
        assert self.operation.body is not None
        choice = self.operation.plan["request"]
        entry = prepared(entry_of(self.operation.body, choice["media"]))
        if choice["format"] == "multipart":
            entry["encoding"] = self.encodings(entry)
        elif choice["format"] not in ("json", "form"):
            entry = {}
        # It matches a media type without its parameters, and knows few of them.
        offered = [self.request.headers.get("content-type", "")]
        offered += [it.get("contentType", "") for it in entry.get("encoding", {}).values()]
        if self.operation.spec.is_3_1:  # There it takes bytes for no string.
            offered.append("application/octet-stream")
        readers = {essence(it): reader_of(it) for it in offered if essence(it) not in FORMS}
        result = self.read({"requestBody": {"content": {essence(choice["media"]): entry}}}, readers)

        errors = list(causes(result.errors))
        if choice["format"] == "json":
            return json.loads(self.request.body), errors
        return result.body if entry else self.request.body, errors

    def encodings(self, entry: Object) -> Object:
        """It reads no number from a part that is plain text. JSON spells one alike."""
        spec = self.operation.spec
        fields = spec.resolve(entry.get("schema", {})).get("properties", {})
        kinds = {name: spec.resolve(it).get("type") for name, it in fields.items()}
        numbers = [name for name, it in kinds.items() if it in ("integer", "number", "boolean")]
        return {
            **dict.fromkeys(numbers, {"contentType": "application/json"}),
            **entry.get("encoding", {}),
        }

    def security(self) -> list[str]:
        return list(causes(self.read({"security": self.operation.security}).errors))

    def read(self, part: Object, readers: dict[str, Any] | None = None) -> Any:
        """Validates the request against its own route, with only this part of the operation."""
        spec, plan, headers = self.operation.spec, self.operation.plan, self.request.headers
        route = {plan["path"].partition("?")[0]: {plan["method"].lower(): part}}
        root = {**shared_part(spec), "servers": [{"url": HOST}], "paths": route}
        kind = V31RequestUnmarshaller if spec.is_3_1 else V30RequestUnmarshaller
        unmarshaller = kind(
            SchemaPath.from_dict(root),
            extra_media_type_deserializers=readers,
            extra_format_unmarshallers={"decimal": lambda value: value},
        )
        cookies = [it.split("=", 1) for it in headers.get("cookie", "").split("; ") if it]
        request = MockRequest(
            HOST,
            self.request.method,
            self.path,
            args=MultiDict(self.query),
            headers=dict(headers.items()),
            cookies=MultiDict((unquote(name), unquote(value)) for name, value in cookies),
            data=self.request.body,
            content_type=headers.get("content-type", ""),
        )
        try:
            return unmarshaller.unmarshal(request)
        except Exception as error:  # It is one finding, and the other cases are still judged.
            return RequestUnmarshalResult(errors=[OpenAPIError(f"it failed with {error!r}")])


@cache
def shared_part(spec: Spec) -> Object:
    """All that a `$ref` may lead to."""
    parts = {"components": spec.acyclic.get("components", {}), "x-paths": spec.root.get("paths", {})}
    shared: Object = {"openapi": spec.root["openapi"], **prepared(parts)}
    # HTTP ignores the case of a scheme such as `Bearer`. It wants the spec's in lower case.
    for scheme in shared["components"].get("securitySchemes", {}).values():
        if "scheme" in scheme:
            scheme["scheme"] = scheme["scheme"].lower()
    return shared


def prepared(value: Json, is_names: bool = False) -> Json:
    """A part of the spec with no defaults, and with its references into `paths` led to `x-paths`.

    openapi-core puts a default in for what is absent, and then finds fault with that default.
    """
    if isinstance(value, str) and value.startswith("#/paths/"):
        return value.replace("paths", "x-paths", 1)
    if isinstance(value, list):
        return [prepared(it) for it in value]
    if not isinstance(value, dict):
        return value
    kept = {key: it for key, it in value.items() if is_names or key != "default"}
    of_names = () if is_names else ("properties", "responses", "schemas")
    return {key: prepared(it, key in of_names) for key, it in kept.items()}


def essence(media: str) -> str:
    return media.split(";")[0].strip()


def reader_of(media: str) -> Callable[..., Json]:
    def read(body: str | bytes, **_: str) -> Json:
        text = body.decode() if isinstance(body, bytes) else body
        return json.loads(text) if essence(media).endswith("json") else text

    return read


def causes(errors: Any) -> Iterator[str]:
    for error in errors:
        while error.__cause__ is not None:
            error = error.__cause__
        yield str(error)
