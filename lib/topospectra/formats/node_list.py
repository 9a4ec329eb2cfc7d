"""Reading a list of node ids."""

import re
from collections.abc import Callable

from topospectra.files import Location
from topospectra.formats.layout import names_a_node
from topospectra.formats.listing import find_sources
from topospectra.formats.table import read_table
from topospectra.options import PathLike


def read_node_list(path: PathLike, scratch: Location, is_node: Callable[[str], bool]) -> list[str]:
    """Return the id on each line, or all the ids of a file that has only one line."""

    def is_header(fields: list[str]) -> bool:
        # A node may well be called router.
        return any(map(names_a_node, fields)) and not is_node(fields[0])

    ids: list[str] = []
    for source in find_sources([path], scratch):
        table = read_table(source, is_header)
        are_numbers = all(re.fullmatch(r"(?i)(AS)?\d+", first) for first in table.column(0))
        if len(table.rows) == 1 and not table.header and (are_numbers or table.delimiter != " "):
            ids += table.rows[0].fields
        elif table.delimiter == " " and not are_numbers and len(table.header) < 2:
            ids += [" ".join(row.fields) for row in table.rows]
        else:
            ids += table.column(id_column(table.header))
    return ids


def id_column(header: list[str]) -> int:
    """Find the ids. A column called name holds them only if no other could."""
    named = [at for at, name in enumerate(header) if names_a_node(name)]
    return min(named, key=lambda at: "name" in header[at].lower(), default=0)
