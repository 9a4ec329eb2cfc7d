"""Contact traces: a line `time a b` says that two devices met during one 20-second step."""

import numpy as np

from topospectra.formats.settings import Settings

STEP_SECONDS = 20


def lasting_contacts(
    src: np.ndarray, dst: np.ndarray, times: np.ndarray, settings: Settings
) -> np.ndarray:
    """Mark the lines of the pairs that met often and long enough. Ends are node numbers.

    An encounter is a run of consecutive steps.
    """
    keys = np.minimum(src, dst).astype(np.int64) << 32 | np.maximum(src, dst)
    order = np.lexsort([times, keys])
    is_first = _changes(keys[order]) > 0
    pauses, pairs = _changes(times[order]), np.cumsum(is_first) - 1
    encounters = np.bincount(pairs, is_first | (pauses > STEP_SECONDS))
    seconds = STEP_SECONDS * np.bincount(pairs, is_first | (pauses > 0))
    passes = (encounters >= settings.min_encounters) & (seconds >= settings.min_duration)
    kept = np.empty(len(keys), bool)
    kept[order] = passes[pairs]
    return kept


def _changes(values: np.ndarray) -> np.ndarray:
    return np.diff(values, prepend=values[0] - 1)
