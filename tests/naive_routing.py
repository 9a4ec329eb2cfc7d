"""Routing a pair at a time, straight from the definitions."""

import itertools
import random
from collections import Counter, defaultdict
from fractions import Fraction

import networkx as nx

KINDS = ("customer", "peer", "provider")
ROLES = {-1: ("customer", "provider"), 0: ("peer", "peer"), 2: ("sibling", "sibling")}


def as_graph(seed, size=22):
    """Rows in CAIDA's codes, with twins, and on odd seeds with siblings and provider cycles."""
    rng, rows = random.Random(seed), {}
    ids = rng.sample(range(1, 900), size)

    def add(a, b, code):
        rows.setdefault(frozenset((a, b)), (ids[a], ids[b], code))

    transit = size // 2
    usual = [rng.sample(range(transit), rng.randint(1, 2)) for _ in range(3)]
    for node in range(3, size):
        own = rng.sample(range(min(node, transit)), rng.randint(1, 2))
        for provider in own if node < transit + 3 else rng.choice(usual):
            add(provider, node, -1)
    add(0, 1, 0)
    for code in [0] * 7 + [2, 2, 2, -1, -1] * (seed % 2):
        add(*rng.sample(range(transit + 4), 2), code)
    return list(rows.values())


def roles_in(rows):
    """Map each AS to what each of its neighbours is to it."""
    roles = defaultdict(dict)
    for a, b, code in rows:
        roles[a][b], roles[b][a] = ROLES[code]
    return dict(roles)


def rank_route(kind, path, preference):
    return (KINDS.index(kind), len(path))[:: 1 if preference == "relationship" else -1]


def bgp(rows, destination, seed=0, preference="relationship"):
    """Pass announcements in a random order until no AS changes its mind."""
    roles, rng = roles_in(rows), random.Random(seed)
    best, heard = {destination: ("customer", (destination,))}, defaultdict(dict)
    pending = [(destination, neighbour) for neighbour in roles.get(destination, ())]
    while pending:
        sender, node = pending.pop(rng.randrange(len(pending)))
        kind, path = best.get(sender, (None, (node,)))
        heard[node].pop(sender, None)
        if node not in path and (
            kind == "customer" or roles[sender][node] in ("customer", "sibling")
        ):
            role = roles[node][sender]
            heard[node][sender] = (kind if role == "sibling" else role, (node, *path))
        chosen = min(
            heard[node].values(),
            key=lambda route: (*rank_route(*route, preference), route[1][1]),
            default=None,
        )
        if node != destination and chosen != best.get(node):
            best[node] = chosen
            best = {holder: route for holder, route in best.items() if route}
            pending += [(node, neighbour) for neighbour in roles[node]]
    return best


def list_next_hops(roles, best, node):
    """Return the neighbours that announce a route as good as the node's best one."""
    kind, path = best[node]
    next_hops = []
    for neighbour, role in roles[node].items():
        their_kind, their_path = best.get(neighbour, (None, ()))
        is_exported = their_kind == "customer" or role in ("provider", "sibling")
        new_kind = their_kind if role == "sibling" else role
        if is_exported and (new_kind, len(their_path) + 1) == (kind, len(path)):
            next_hops.append(neighbour)
    return next_hops


def policy_paths(rows, ties="split", preference="relationship"):
    """Map each pair to its paths, each with its share of the traffic."""
    roles, paths = roles_in(rows), {}
    for target in roles:
        best = bgp(rows, target, preference=preference)
        paths[target, target] = [((target,), 1)]
        for source in sorted(best.keys() - {target}, key=lambda node: len(best[node][1])):
            is_split = ties == "split"
            next_hops = list_next_hops(roles, best, source) if is_split else [best[source][1][1]]
            paths[source, target] = [
                ((source, *path), share / len(next_hops))
                for next_hop in next_hops
                for path, share in paths[next_hop, target]
            ]
        del paths[target, target]
    return paths


def length(graph, path):
    return sum(Fraction(str(graph.edges[hop].get("value", 1))) for hop in itertools.pairwise(path))


def paths_of(graph, routing):
    found = {}
    for source in graph:
        for target, paths in nx.single_source_all_shortest_paths(
            graph, source, lambda a, b, _: length(graph, (a, b))
        ):
            if target == source:
                continue
            if routing == "single":
                paths = [min(paths, key=lambda path: path[::-1])]
            shares = [
                _by_hop(graph, path, paths) if routing == "ecmp" else 1 / len(paths)
                for path in paths
            ]
            found[source, target] = list(zip(paths, shares, strict=True))
    return found


def _by_hop(graph, path, paths):
    share = 1
    for node, onward in itertools.pairwise(path):
        choices = {other[other.index(node) + 1] for other in paths if node in other}
        parallel = {choice: graph.edges[node, choice].get("parallel", 1) for choice in choices}
        share *= parallel[onward] / sum(parallel.values())
    return share


def loads(paths, demand=None):
    """Return the load on each arc, and through each node."""
    on_arcs, through = Counter(), Counter()
    for pair, options in paths.items():
        for path, share in options:
            volume = share * (1 if demand is None else demand.get(pair, 0))
            on_arcs.update(dict.fromkeys(itertools.pairwise(path), volume))
            through.update(dict.fromkeys(path[1:-1], volume))
    return +on_arcs, +through


def arcs_of(table, forward="forward", backward="backward"):
    found = Counter()
    for row in table.to_pylist():
        found[row["src"], row["dst"]] += row[forward]
        found[row["dst"], row["src"]] += row[backward]
    return {arc: load for arc, load in found.items() if load > 1e-9}
