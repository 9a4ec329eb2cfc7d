"""One list of assumptions for a result that covers several graphs."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from topospectra.results.findings import counted

# Above this many graphs, an assumption is quoted for the last one only.
MAX_LISTED_GRAPHS = 3


def merge_assumptions(assumptions_by_graph: Mapping[str, Sequence[str]]) -> list[str]:
    """State once what holds for every graph, and prefix the rest with its graph's name."""
    shared = []
    groups: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, sentences in assumptions_by_graph.items():
        for sentence in sentences:
            if all(sentence in others for others in assumptions_by_graph.values()):
                shared.append(sentence)
            else:
                # Sentences that differ only in counts and plurals form one group.
                groups[re.sub(r"[\d,]+|s\b", "", sentence)].append((name, sentence))
    merged = list(dict.fromkeys(shared))
    for group in groups.values():
        if len(group) <= MAX_LISTED_GRAPHS:
            merged += [f"{name}: {sentence}" for name, sentence in group]
        else:
            name, sentence = group[-1]
            other_graphs = counted(len(group) - 1, "other graph")
            merged.append(f"{name}, and likewise {other_graphs}: {sentence}")
    return merged
