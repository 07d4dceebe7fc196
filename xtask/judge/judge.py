"""Sends each operation of a spec through its generated client, and has openapi-core check the wire.

`cargo xtask judge` runs it, with the plan and the driver that it has made.
"""

import json
import re
import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from urllib.parse import parse_qsl
from uuid import UUID

import yaml

from cases import Response, Operation, valid_values
from exchange import API_KEY, Exchange, Request, for_the_driver
from meaning import Unions
from outside import Reader
from spec import Json, Object, Spec

# Where something is wrong, and what.
Finding = tuple[str, str]

# RFC 3986 allows no other character in a path and a query.
TARGET = re.compile(r"([\w\-.~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2})*", re.ASCII)


def differences(place: str, wanted: Json, found: Json) -> Iterator[Finding]:
    if isinstance(found, bytes):
        found = found.decode(errors="replace")
    elif isinstance(found, date | UUID) and isinstance(wanted, str):
        wanted = type(found).fromisoformat(wanted) if isinstance(found, date) else UUID(wanted)
    if isinstance(wanted, dict) and isinstance(found, dict):
        for name in sorted({*wanted, *found}):
            if name not in found:
                yield f"{place}/{name}", f"{json.dumps(wanted[name])} is lost"
            elif name not in wanted:
                yield f"{place}/{name}", f"{found[name]!r} is added"
            else:
                yield from differences(f"{place}/{name}", wanted[name], found[name])
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for one, other in zip(wanted, found):
            yield from differences(f"{place}/*", one, other)
    elif wanted != found or isinstance(wanted, bool) != isinstance(found, bool):
        yield place, f"{wanted!r} became {found!r}"


def judge_request(operation: Operation, inputs: Object, request: Request) -> Iterator[Finding]:
    reader, plan = Reader(operation, request), operation.plan
    if not TARGET.fullmatch(request.target):
        yield "URL", f"{request.target} is not valid"
    if not set(parse_qsl(plan["path"].partition("?")[2], keep_blank_values=True)) <= set(
        reader.query
    ):
        yield "URL", f"{request.target} lacks the path's own query"

    yield from (("security", error) for error in reader.security())
    sdk_headers = map(str.lower, plan["sdk_headers"])
    wants_key = any(operation.security or []) or "authorization" in sdk_headers
    if not wants_key and any(API_KEY in value for value in request.headers.values()):
        yield "security", "the key is sent, and the operation takes none"

    for key in inputs.keys() & operation.parameters.keys():
        value, errors = reader.parameter(key)
        yield from [(key, error) for error in errors] or differences(key, inputs[key], value)
    if "body" in inputs:
        value, errors = reader.body()
        is_json = plan["request"]["format"] == "json"
        yield from (("body, as openapi-core reads it", error) for error in errors)
        if is_json or not errors:
            yield from differences("body", inputs["body"], value)
        wanted, sent = plan["request"]["media"], request.headers.get("content-type", "")
        if not set(wanted.split("; ")[1:]) <= set(sent.split("; ")):
            yield "body", f"its type is {sent}, and not {wanted}"
    elif request.body:
        yield "body", "one is sent, and none was given"


def judge_response(response: Response, again: Object) -> Iterator[Finding]:
    place = f"response {response.status}"
    body = again["body"] if response.is_json or response.body is None else bytes(again["body"])
    yield from differences(f"{place} body", response.body, body)
    for name, (value, _) in response.headers.items():
        yield from differences(f"{place} header {name}", value, again["headers"].get(name))


def judge_operation(
    operation: Operation, exchange: Exchange, unions: Unions, counts: dict[str, int]
) -> Iterator[Finding]:
    for inputs, response in operation.cases():
        given = dict(inputs)
        if "body" in given:
            given["body"] = for_the_driver(given["body"], operation.plan["request"]["format"])
        outcome = exchange.call(operation.route, given, response)
        if exchange.request is None:
            yield "call", outcome.get("Err", "nothing was sent")
            continue
        counts["calls"] += 1
        yield from judge_request(operation, inputs, exchange.request)
        yield from unions.judge(exchange.choices)
        if "Ok" in outcome:
            yield from judge_response(response, outcome["Ok"])
        elif response.status or not operation.gaps:
            yield f"response {response.status}", outcome["Err"]
    yield from ((gap, "the judge can make no valid value for it") for gap in operation.gaps)


def judge_webhook(
    label: str, schema: Json, exchange: Exchange, unions: Unions, counts: dict[str, int]
) -> Iterator[Finding]:
    for payload in valid_values(unions.spec, schema, "request", "é text", False):
        counts["payloads"] += 1
        outcome = exchange.call(label, {"body": payload}, Response())
        yield from unions.judge(exchange.choices)
        yield from (
            differences("body", payload, outcome["Ok"])
            if "Ok" in outcome
            else [("body", outcome["Err"])]
        )


def payloads(spec: Spec) -> Iterator[tuple[str, Json]]:
    """The label of each webhook, with the schema of its first JSON payload."""
    for name, item in spec.root.get("webhooks", {}).items():
        bodies = [
            spec.resolve(it["requestBody"])
            for it in spec.resolve(item).values()
            if isinstance(it, dict) and "requestBody" in it
        ]
        offers = [it for body in bodies for media, it in body["content"].items() if "json" in media]
        yield from ((f"webhook `{name}`", it.get("schema", {})) for it in offers[:1])


def main() -> int:
    given = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    spec, exchange = Spec(given["spec"]), Exchange(sys.argv[2])
    unions = Unions(spec, given["unions"])
    counts = {"calls": 0, "payloads": 0}
    found: dict[str, str] = {}
    for plan in given["plan"]:
        operation = Operation(spec, plan)
        for place, fault in judge_operation(operation, exchange, unions, counts):
            found.setdefault(f"{operation.route}: {place}", fault)
    for label, schema in payloads(spec):
        for place, fault in judge_webhook(label, schema, exchange, unions, counts):
            found.setdefault(f"{label}: {place}", fault)

    # A listed case excuses only the finding that it quotes. One that no longer comes up is a finding too.
    entries = yaml.safe_load(Path(__file__).with_name("known.yaml").read_text(encoding="utf-8"))
    known = {case: it["finds"] for it in entries for case in it["cases"].get(given["name"], [])}
    faults = {
        case: fault
        for case, fault in found.items()
        if case not in known or not re.search(known[case], fault)
    }
    faults |= {
        case: "it is in known.yaml, and did not come up" for case in known if case not in found
    }
    for case, fault in faults.items():
        print(f"- {case}: {fault[:300]}")
    print(
        f"judged {counts['calls']} calls, {counts['payloads']} webhook payloads "
        f"and {unions.judged} union values: "
        f"{len(faults)} findings, beside {len(known)} known cases"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
