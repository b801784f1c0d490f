"""The types of the values that `json.dumps` accepts."""

from collections.abc import Mapping, Sequence

type JsonValue = str | int | float | Sequence[JsonValue] | Mapping[str, JsonValue] | None
type JsonObject = dict[str, JsonValue]
