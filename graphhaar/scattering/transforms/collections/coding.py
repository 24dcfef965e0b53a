"""How the attributes of nodes, or of edges, become channels and colours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphhaar.checks.require import require_floats
from graphhaar.inputs.collections.attributes import Attribute, key_of
from graphhaar.scattering.transforms.collections.categories import Categories
from graphhaar.scattering.transforms.collections.hashing import keys_of_numbers, scramble
from graphhaar.scattering.transforms.collections.values import (
    Values,
    principal_components,
    side_by_side,
)


@dataclass(frozen=True, eq=False)
class Coding:
    """The attributes that training found to be signals."""

    categories: tuple[Categories, ...]
    values: tuple[Values, ...]
    components: np.ndarray | None  # from the values' channels to fewer
    complete: tuple[str, ...]  # those that every training item had
    identifiers: tuple[str, ...]  # left out as names or ids
    idle: tuple[str, ...]  # left out as the same on all items, or as neither text nor numbers

    @classmethod
    def learn(cls, attributes: dict[str, Attribute], identifiers: tuple[str, ...]) -> Self:
        categories: list[Categories] = []
        values: list[Values] = []
        complete, idle, n_items = [], [], 0
        for name, attribute in attributes.items():
            if name in identifiers:
                continue
            is_given = attribute.is_given()
            n_items = len(is_given)
            of_text = Categories.learn(name, attribute, False) if n_items else None
            numbers = Values.learn(name, attribute) if n_items else None
            if of_text is not None:
                categories.append(of_text)
            if numbers is not None:
                values.append(numbers)
                if numbers.is_discrete.tolist() == [True]:
                    categories += filter(None, [Categories.learn(name, attribute, True)])
            if of_text is None and numbers is None:
                idle.append(name)
            elif is_given.all():
                complete.append(name)
        components = principal_components(values, attributes, n_items)
        return cls(
            tuple(categories), tuple(values), components, tuple(complete), identifiers, tuple(idle)
        )

    @property
    def n_indicators(self) -> int:
        return sum(len(each.names) for each in self.categories)

    @property
    def channel_names(self) -> list[str]:
        """The indicators, and then the values."""
        names = [name for each in self.categories for name in each.names]
        if self.components is None:
            return names + [name for each in self.values for name in each.names]
        return names + [f"component{number}" for number in range(self.components.shape[1])]

    @property
    def has_colors(self) -> bool:
        return bool(self.categories) or any(each.is_discrete.any() for each in self.values)

    def channels(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        tables = [each.indicators(attributes, n_items) for each in self.categories]
        values = side_by_side(self.values, attributes, n_items)
        return np.hstack([*tables, values if self.components is None else values @ self.components])

    def main_colors(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        """The key of each item's category, in the attribute that has the most, text first."""
        if not self.categories:
            return np.zeros(n_items, np.uint64)
        main = max(self.categories, key=lambda each: (not each.are_numbers, len(each.keys)))
        return main.keys_in(attributes, n_items)

    def all_colors(
        self, attributes: dict[str, Attribute], n_items: int, continuous_too: bool = False
    ) -> np.ndarray:
        """A hash of all the categories and discrete values of each item."""
        colors = np.zeros(n_items, np.uint64)
        for each in self.categories:
            colors += scramble(each.keys_in(attributes, n_items), key_of(each.attribute))
        for own in self.values:
            numbers = own.numbers_in(attributes, n_items)
            for column in np.flatnonzero(own.is_discrete | continuous_too).tolist():
                salt = key_of(own.attribute) + 1 + column
                colors += scramble(keys_of_numbers(numbers[:, column]), salt)
        return colors

    def are_strange(self, attributes: dict[str, Attribute], n_items: int) -> np.ndarray:
        """Which items have a new category or a far value, or lack what all in training had."""
        marks = [np.zeros(n_items, bool)]
        marks += [
            each.are_new(attributes, n_items) for each in self.categories if not each.are_numbers
        ]
        marks += [each.are_far(attributes, n_items) for each in self.values]
        for name in self.complete:
            marks.append(~attributes[name].is_given() if name in attributes else ~marks[0])
        return np.any(marks, axis=0)

    def require_readable(self, attributes: dict[str, Attribute], kind: str) -> None:
        """Some new items may lack an attribute. That all do, or hold another type, is a mistake."""
        as_text = {each.attribute for each in self.categories if not each.are_numbers}
        widths = {each.attribute: each.width for each in self.values}
        for name in sorted(as_text | set(widths)):
            found = attributes.get(name)
            if found is None or not found.is_given().any():
                if name in self.complete:
                    raise ValueError(
                        f"No {kind} has the attribute {name!r}, which every {kind} had in "
                        f"training. These {kind}s have {sorted(attributes) or 'none'}."
                    )
                continue
            width = None if found.values is None else found.values.shape[1]
            if name in widths and width is not None and width != widths[name]:
                raise ValueError(
                    f"The {kind} attribute {name!r} holds vectors of length {width}, but of "
                    f"length {widths[name]} in training."
                )
            has_text, has_numbers = found.keys is not None, width is not None
            if not (has_text and name in as_text) and not (has_numbers and name in widths):
                now, then = ("numbers", "text") if has_numbers else ("text", "numbers")
                raise ValueError(
                    f"The {kind} attribute {name!r} holds {now}, but held {then} in training."
                )

    def describe(self) -> str:
        """The attributes that are used, and those that are not."""
        kinds: dict[str, list[str]] = {}
        for each in self.categories:
            kinds.setdefault(each.attribute, []).append("categories")
        for own in self.values:
            kind = "numbers" if own.width == 1 else f"vectors of {own.width}"
            kinds.setdefault(own.attribute, []).append(kind)
        used = [f"{name} ({' and '.join(dict.fromkeys(kinds[name]))})" for name in sorted(kinds)]
        left_out = [f"{name} (names or ids)" for name in self.identifiers]
        left_out += [f"{name} (nothing that varies)" for name in self.idle]
        text = ", ".join(used) or "none"
        return f"{text}; left out: {', '.join(left_out)}" if left_out else text

    def check(self) -> None:
        if self.components is not None:
            n_values = sum(len(each.names) for each in self.values)
            require_floats(self.components, (n_values, None), "the values' components")
