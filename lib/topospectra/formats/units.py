"""Units of bit rates, such as the G of 100G. A unit is held as its power of ten."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from topospectra.kernels.jit import Floats, Integers

NO_UNIT = -1
UNIT_NAMES = {0: "bit/s", 3: "kbit/s", 6: "Mbit/s", 9: "Gbit/s", 12: "Tbit/s", 15: "Pbit/s"}
# A number, then the suffix that may be its unit.
RATE_PATTERN = r"^(?P<number>[-+]?[\d.,]*\d\.?(?:[eE][-+]?\d+)?)[ \xa0]*(?P<unit>[A-Za-z/]*)$"

_EXPONENTS = {"": 0, "k": 3, "m": 6, "g": 9, "t": 12, "p": 15}
_PER_SECOND = r"bps|b(?:its?)?/s(?:ec)?"
_BYTE_RATE = r"(?<![A-Za-z])[kKMGTP]?i?B(?:ps|/s)|(?i:bytes?(?:/|[ _]per[ _])s)"


class Rates(NamedTuple):
    values: Floats
    exponents: NDArray[np.int8]  # NO_UNIT where the value has none

    @classmethod
    def from_numbers(cls, values: Floats) -> Rates:
        return cls(values, np.full(len(values), NO_UNIT, np.int8))

    def with_default_unit(self, exponents: Any) -> Rates:
        """Apply `exponents`, a scalar or an array, to the values that have no unit."""
        filled = np.where(self.exponents == NO_UNIT, exponents, self.exponents)
        return Rates(self.values, filled.astype(np.int8, copy=False))

    def list_units(self) -> frozenset[int]:
        """Return the exponents in use. Zero and NaN are the same in every unit."""
        used = self.exponents[self.values > 0]
        return frozenset(unit for unit in (NO_UNIT, *UNIT_NAMES) if np.any(used == unit))

    def find_unitless(self) -> Integers:
        """Return the indices of the values that need a unit and have none."""
        return np.flatnonzero((self.exponents == NO_UNIT) & (self.values > 0))

    def to_unit(self, exponent: int) -> Floats:
        """Convert to the unit `exponent`, which values without a unit already have."""
        shifts = np.where(self.exponents == NO_UNIT, 0, self.exponents - exponent)
        # Negative powers of ten are inexact in binary, so divide by the positive power.
        factors = 10.0 ** np.abs(shifts)
        return np.where(shifts < 0, self.values / factors, self.values * factors)


def parse_unit(text: str) -> int | None:
    """Return the exponent of G, Gbps, Gb/s, Gbit/s, GbE and the like, or None if `text` is none."""
    if not text:
        return NO_UNIT
    # A capital B means bytes, but is often typed for bits.
    if is_byte_rate(text) or text.endswith("B"):
        return None
    match = re.fullmatch(rf"([kmgtp])(?:b|bits?|b?e)?|([kmgtp]?)(?:{_PER_SECOND})", text.lower())
    return _EXPONENTS[match[1] or match[2]] if match else None


def find_header_unit(name: str) -> int:
    """Return the exponent in a column name such as `mbps` or `Capacity (Gbit/s)`, or NO_UNIT."""
    if name.lower() == "linkspeedraw":  # the Topology Zoo's capacity
        return 0
    if is_byte_rate(name):
        return NO_UNIT
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower()
    match = re.search(rf"(?<![a-z])([kmgtp]?)(?:{_PER_SECOND})(?![a-z])", words) or re.search(
        r"(?<![a-z])([kmgtp])bits?(?![a-z])", words
    )
    return _EXPONENTS[match[1]] if match else NO_UNIT


def is_byte_rate(text: str) -> bool:
    return bool(re.search(_BYTE_RATE, text))
