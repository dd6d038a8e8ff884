"""LlamaIndex's `MetadataFilters`.

Its own evaluator decides each condition, so a filter means just what it does there. The index only
narrows the passages to ask it about, and must never leave out one that would pass.
"""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from llama_index.core.vector_stores.types import MetadataFilter, MetadataFilters
from llama_index.core.vector_stores.utils import build_metadata_filter_fn

from ._passages import Translator, Tree, items_of, joined
from ._reader import Reader
from .errors import InputError

Node = MetadataFilter | MetadataFilters
# The truth of a comparison that the evaluator cannot make. It is not true, and neither is its negation.
_UNKNOWN = 0.5


def conditions(node: Node) -> Iterator[MetadataFilter]:
    """All of its conditions. LlamaIndex lets an empty OR match everything, which shows too much."""
    if isinstance(node, MetadataFilter):
        yield node
    elif not node.filters and node.condition in ("or", "not"):
        raise InputError("filters that are joined by OR or NOT need at least one condition")
    else:
        for each in node.filters:
            yield from conditions(each)


def tests_nothing(node: Node) -> bool:
    """Whether it, or a part of it, is what a missing input leaves behind."""
    if isinstance(node, MetadataFilters):
        return not node.filters or any(map(tests_nothing, node.filters))
    return node.operator != "is_empty" and node.value in (None, "", [])


def truth(node: Node, metadata: Mapping[str, Any]) -> float:
    if isinstance(node, MetadataFilter):
        try:
            return bool(build_metadata_filter_fn(lambda _: metadata, MetadataFilters(filters=[node]))(""))
        except TypeError:
            return _UNKNOWN
    truths = [truth(each, metadata) for each in node.filters]
    if node.condition == "not":
        return 1 - max(truths)
    return max(truths) if node.condition == "or" else min(truths, default=1)


def narrowed(node: Node, reader: Reader) -> Tree:
    if isinstance(node, MetadataFilters):
        if node.condition == "not":
            return True
        parts = [narrowed(each, reader) for each in node.filters]
        return joined("$or" if node.condition == "or" else "$and", parts)
    operator, values = node.operator.value, items_of(node.value)
    # In Python, 1 is equal to True.
    equals = values + [bool(value) for value in values if value in (0, 1)]
    condition = partial(Translator(reader.fields).condition, node.key)
    try:
        if operator == "==" and not isinstance(node.value, list) or operator == "in" and node.value == values:
            return condition("in", equals)
        if operator in ("<", "<=", ">", ">="):
            # A long string has no keyword, and a Boolean no number.
            unlisted = ("exists", False) if isinstance(node.value, str) else ("in", [True, False])
            return joined("$or", [condition(operator, node.value), condition(*unlisted)])
        is_one = operator in ("contains", "text_match", "text_match_insensitive")
        is_textual = values and all(value and isinstance(value, str) for value in values)
        if is_textual and (is_one or operator in ("any", "all") and node.value == values):
            own = "icontains" if operator == "text_match_insensitive" else "contains"
            return joined("$or", [*(condition(own, value) for value in values), condition("exists", False)])
    except InputError:
        # An operand that is too long to be a keyword narrows nothing.
        pass
    return True
