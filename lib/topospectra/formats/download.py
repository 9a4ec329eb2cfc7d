"""Fetching a URL from a server that may stall, cut the answer short or be busy."""

from collections import deque
from typing import IO

import aiohttp
import fsspec
import tenacity

from topospectra.errors import DataError, NotPublishedError
from topospectra.files import Location, without_secrets
from topospectra.formats.source import Source
from topospectra.options import RETRIES, TIMEOUT_SECONDS

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
_PASSING_STATUSES = (408, 429)


def download(
    url: Location,
    target: Location,
    retries: int = RETRIES,
    timeout: float = TIMEOUT_SECONDS,
    *,
    verify: bool = False,
) -> None:
    """Write `target` whole or not at all. `timeout` is the longest silence that is waited out.

    A server that states no length can break off unnoticed, so `verify` also tries the archive.
    """
    attempts = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS),
        stop=tenacity.stop_after_attempt(retries + 1),
        reraise=True,
    )
    try:
        for attempt in attempts:
            with attempt, target.replacement() as draft:
                with draft.open("wb") as file:
                    _fetch(url.path, file, timeout)
                if verify:
                    deque(Source(draft, 0, str(url)).blocks(), maxlen=0)
    except FileNotFoundError:
        raise NotPublishedError(f"{url}: the download failed: 404, no such file") from None
    except (TimeoutError, aiohttp.ClientError) as error:
        cause = without_secrets(str(error) or "the server stopped answering")
        raise DataError(f"{url}: the download failed: {cause}") from None


def _fetch(url: str, file: IO[bytes], timeout: float) -> None:
    patience = aiohttp.ClientTimeout(sock_connect=timeout, sock_read=timeout)
    web = fsspec.filesystem("http", client_kwargs={"trust_env": True, "timeout": patience})
    web.get_file(url, file, headers={"Accept-Encoding": "identity"})


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status >= 500 or error.status in _PASSING_STATUSES
    return isinstance(error, TimeoutError | aiohttp.ClientError | DataError)
