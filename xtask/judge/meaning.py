"""Whether a value was read as the alternative that it is. Equal bytes do not show that."""

import json
from collections.abc import Iterator

from spec import SCHEMAS, Direction, Json, Object, Spec


class Unions:
    """`alternatives` has those of each generated union, as the spec writes them."""

    def __init__(self, spec: Spec, alternatives: dict[str, list[Json]]) -> None:
        self.spec, self.alternatives = spec, alternatives
        self.holders = list(with_a_discriminator(spec.root))
        self.judged = 0

    def judge(self, choices: list[tuple[Direction, Object]]) -> Iterator[tuple[str, str]]:
        for direction, choice in choices:
            self.judged += 1
            value, alternatives = without_uploads(choice["value"]), self.alternatives[choice["union"]]
            right = self.named_by_tag(value, alternatives) or [
                position
                for position, alternative in enumerate(alternatives)
                if self.spec.allows(alternative, value, direction)
            ]
            # A value of several alternatives at once may stay raw JSON, and so may one that lacks its tag.
            is_open = len(right) > 1 or any(tag is None for _, tag in self.tags(value, alternatives))
            if set(choice["chosen"]) & set(right) or (is_open and not choice["chosen"]):
                continue
            read_as = f"alternative {choice['chosen']}" if choice["chosen"] else "unrecognized"
            fault = f"it is read as {read_as}, and is alternative {right}: {json.dumps(value)}"
            yield f"union {choice['union']}", fault

    def tags(self, value: Json, alternatives: list[Json]) -> Iterator[tuple[Object, Json]]:
        """Each discriminator that chooses among these alternatives, with the value's tag for it."""
        references = [it for it in map(reference_of, alternatives) if it]
        for holder in self.holders if references and isinstance(value, dict) else []:
            if all(self.chooses(holder, it) for it in references):
                yield holder["discriminator"], value.get(holder["discriminator"]["propertyName"])

    def named_by_tag(self, value: Json, alternatives: list[Json]) -> list[int]:
        """The positions of those that a discriminator names, by its mapping or by a component's name."""
        targets = set()
        for discriminator, tag in self.tags(value, alternatives):
            text = tag if isinstance(tag, str) else json.dumps(tag)
            target = discriminator.get("mapping", {}).get(text, text)
            targets.add(target if target.startswith("#") else SCHEMAS + target)
        return [position for position, it in enumerate(alternatives) if reference_of(it) in targets]

    def chooses(self, holder: Object, reference: str) -> bool:
        listed = holder.get("oneOf") or holder.get("anyOf") or []
        return reference in [*map(reference_of, listed), *self.spec.subtypes(holder)]


def reference_of(alternative: Json) -> str | None:
    """The properties beside a union have been merged into the front of each alternative."""
    if not isinstance(alternative, dict):
        return None
    reference: str | None = alternative.get("$ref")
    return reference or reference_of(alternative.get("allOf", [None])[-1])


def with_a_discriminator(value: Json) -> Iterator[Object]:
    if isinstance(value, dict):
        discriminator = value.get("discriminator")
        if isinstance(discriminator, dict) and isinstance(discriminator.get("propertyName"), str):
            yield value
        value = list(value.values())
    for part in value if isinstance(value, list) else []:
        yield from with_a_discriminator(part)


def without_uploads(value: Json) -> Json:
    """To the spec, a file is a string."""
    if isinstance(value, dict):
        if "$fileName" in value:
            return "a file"
        return {name: without_uploads(it) for name, it in value.items()}
    return [without_uploads(it) for it in value] if isinstance(value, list) else value
