"""Hands a request to openapi-core, which says what it holds and whether the spec allows that."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote

from jsonschema_path import SchemaPath
from openapi_core import V30RequestUnmarshaller, V31RequestUnmarshaller
from openapi_core.testing import MockRequest
from werkzeug.datastructures import MultiDict

from cases import Operation, entry_of
from exchange import Request
from spec import Json, Object

HOST = "http://judge.invalid"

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
        result = self.read({"parameters": [source]})
        found = getattr(result.parameters, source["in"]).get(source["name"])
        is_encoded = source["in"] == "path" and isinstance(found, str)
        return unquote(found) if is_encoded else found, list(causes(result.errors))

    def body(self) -> tuple[Json, list[str]]:
        assert self.operation.body is not None
        media, kind = (
            self.operation.plan["request"]["media"],
            self.operation.plan["request"]["format"],
        )
        entry = (
            entry_of(self.operation.body, media) if kind in ("json", "form", "multipart") else {}
        )
        # It matches a media type without its parameters.
        result = self.read({"requestBody": {"content": {media.split(";")[0]: entry}}})
        # It fills in defaults, so JSON is read as it came.
        body = (
            json.loads(self.request.body)
            if kind == "json"
            else result.body
            if entry
            else self.request.body
        )
        return body, list(causes(result.errors))

    def security(self) -> list[str]:
        requirements = self.operation.source.get(
            "security", self.operation.spec.root.get("security", [])
        )
        return list(causes(self.read({"security": requirements}).errors))

    def read(self, part: Object) -> Any:
        """Holds the request against its own route, with only this part of the operation."""
        spec, plan, headers = self.operation.spec, self.operation.plan, self.request.headers
        route = {plan["path"].partition("?")[0]: {plan["method"].lower(): part}}
        root = {**spec.root, "servers": [{"url": HOST}], "security": [], "paths": route}
        media = headers.get("content-type", "")
        kind = V31RequestUnmarshaller if spec.is_3_1 else V30RequestUnmarshaller
        # It knows few media types, and none for a part.
        parts = (
            entry_of(self.operation.body, plan["request"]["media"]).get("encoding", {})
            if self.operation.body
            else {}
        )
        offered = [
            media,
            *(it for part in parts.values() for it in part.get("contentType", "").split(",")),
        ]
        readers: dict[str, Any] = {}
        for essence in (it.split(";")[0].strip() for it in offered):
            if essence not in ("application/x-www-form-urlencoded", "multipart/form-data"):
                readers[essence] = read_json if essence.endswith("json") else read_as_it_is
        unmarshaller = kind(SchemaPath.from_dict(root), extra_media_type_deserializers=readers)
        cookies = [it.split("=", 1) for it in headers.get("cookie", "").split("; ") if it]
        request = MockRequest(
            HOST,
            self.request.method,
            self.path,
            args=MultiDict(self.query),
            headers=dict(headers.items()),
            cookies=MultiDict((unquote(name), unquote(value)) for name, value in cookies),
            data=self.request.body,
            content_type=media,
        )
        return unmarshaller.unmarshal(request)


def read_json(body: str | bytes, **_: str) -> Json:
    return json.loads(body)


def read_as_it_is(body: str | bytes, **_: str) -> str:
    return body.decode() if isinstance(body, bytes) else body


def causes(errors: Any) -> Iterator[str]:
    for error in errors:
        while error.__cause__ is not None:
            error = error.__cause__
        yield str(error)
