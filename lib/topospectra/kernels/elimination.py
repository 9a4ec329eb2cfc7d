"""The size of a sparse Cholesky factor, from the elimination tree (Liu, 1990)."""

from topospectra.kernels.jit import Integers, kernel


@kernel
def count_factor_entries(
    indptr: Integers, indices: Integers, parents: Integers, visited: Integers, limit: int
) -> int:
    """Count the entries below the diagonal, stopping once the count exceeds `limit`.

    `indptr` and `indices` describe a symmetric matrix. `parents` and `visited` are workspace.
    """
    entry_count = 0
    for row in range(len(parents)):
        parents[row] = -1
        visited[row] = row
        # The factor's row holds the tree paths from the matrix's entries up to the diagonal.
        for column in indices[indptr[row] : indptr[row + 1]]:
            while column < row and visited[column] != row:
                visited[column] = row
                entry_count += 1
                if parents[column] < 0:
                    parents[column] = row
                column = parents[column]
        if entry_count > limit:
            break
    return entry_count
