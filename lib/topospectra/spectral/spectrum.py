"""Eigenpairs and their groups, as Gkantsidis, Mihail and Zegura (2003) use them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from topospectra.errors import require
from topospectra.graph.graph import Graph
from topospectra.kernels.blas import one_blas_thread
from topospectra.options import DEFAULT_EIGENPAIRS
from topospectra.results.findings import Findings, counted
from topospectra.spectral.groups import Group, find_groups, group_findings
from topospectra.spectral.matrices import Form, eigenproblem
from topospectra.spectral.pairs import Pairs, Solving, eigenpairs


def compute_spectrum(
    graph: Graph,
    form: Form,
    solving: Solving,
    *,
    k: int | None,
    lazy: bool,
    inside: Sequence[tuple[int, str]],
) -> Findings:
    among = _group_to_look_inside(graph, form, solving, inside)
    if among is None and k:
        size = eigenproblem(graph, form).operator.size
        hint = " (see --all-components)" * (size < graph.node_count and not form.all_components)
        require(k <= size, f"-k {k} is more than the matrix's {size:,} rows{hint}")
    pairs = eigenpairs(graph, form, k or DEFAULT_EIGENPAIRS, solving, among)
    k = len(pairs.values)
    values = (1 + pairs.values) / 2 if lazy else pairs.values
    groups = group_findings(graph, pairs.nodes, pairs.weights, _groups(pairs))
    vectors = {f"v{number}": vector for number, vector in enumerate(pairs.weights, 1)}
    tables = {
        "eigenvalues": pa.table(
            {"index": np.arange(1, k + 1), "eigenvalue": values, "residual": pairs.residuals}
        ),
        "eigenvectors": pa.table({"node": graph.ids.take(pairs.nodes)} | vectors),
    }
    details: dict[str, Any] = {
        "matrix": form.matrix,
        "k": k,
        "nodes": len(pairs.nodes),
        "nodes_left_out": (graph.node_count if among is None else int(among.sum()))
        - len(pairs.nodes),
        "products": pairs.products,
        "largest_residual": float(pairs.residuals.max()),
        "cuts_tie": pairs.cuts_tie,
        "placement": pairs.problem.operator.factors[0].site.name,
    }
    if pairs.resumed_at:
        details["resumed_at"] = pairs.resumed_at
    end = "lowest" if form.matrix == "laplacian" else "top"
    summary = [
        "" if among is None else f"Inside a group of {counted(int(among.sum()), 'node')}:",
        f"The {'lazy ' * lazy}{form.matrix} matrix's {end} "
        f"{counted(k, 'eigenvalue')} run from {values[0]:.6g} to {values[-1]:.6g}, with residuals "
        f"of at most {pairs.residuals.max():.1e}.",
    ]
    assumptions = []
    if left_out := details["nodes_left_out"]:
        reason = "with an empty row" if form.all_components else "outside its largest component"
        assumptions.append(
            f"The {form.matrix} matrix leaves out {counted(left_out, 'node')} {reason}."
        )
    if pairs.cuts_tie:
        summary.append(
            f"k = {k} cuts a tie: the last eigenvalue is repeated, so its vectors are only some "
            "of those that would do."
        )
    return Findings(
        tables | groups.tables,
        details | groups.details,
        [" ".join(summary + groups.summary).strip()],
        assumptions,
    )


def _groups(pairs: Pairs) -> list[Group]:
    rows = pairs.problem.order.positions[pairs.nodes]
    with one_blas_thread():
        return list(find_groups(pairs.weights, rows, pairs.problem.weights))


def _group_to_look_inside(
    graph: Graph, form: Form, solving: Solving, inside: Sequence[tuple[int, str]]
) -> np.ndarray | None:
    among = None
    for vector, end in inside:
        pairs = eigenpairs(graph, form, vector, solving, among)
        found = [group for group in _groups(pairs) if (group.vector, group.end) == (vector, end)]
        require(found, f"--inside {vector}:{end}: there is no such group")
        among = np.isin(np.arange(graph.node_count), pairs.nodes[found[0].members])
    return among
