"""Asking bound sites whether they are still there. Only `kb stale --check-urls` imports this."""

import threading
import urllib.request
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit

from kb.base import __version__

SECONDS_PER_SITE = 8.0
_PARALLEL_SITES = 16
_GONE = (404, 410)


@dataclass(frozen=True)
class Trouble:
    is_gone: bool  # else it is merely unknown: the fault may be this machine's, or pass
    reason: str


def check_sites(urls: Iterable[str]) -> dict[str, Trouble | None]:
    distinct = list(dict.fromkeys(urls))
    with ThreadPoolExecutor(_PARALLEL_SITES) as pool:
        return dict(zip(distinct, pool.map(_check_in_time, distinct), strict=True))


def _check_in_time(url: str) -> Trouble | None:
    """A socket's time-out covers neither the name look-up nor a server that sends a byte a second."""
    answers: list[Trouble | None] = []
    asking = threading.Thread(target=lambda: answers.append(_check(url)), daemon=True)
    asking.start()
    asking.join(SECONDS_PER_SITE)
    return answers[0] if answers else Trouble(False, f"site {url} gave no answer in {SECONDS_PER_SITE:g} s")


def _check(url: str) -> Trouble | None:
    try:
        parts = urlsplit(url if "://" in url else "https://" + url)
        if parts.scheme not in ("http", "https"):
            return Trouble(False, f"site {url} is not an http or https address")
        path, query = (quote(part, safe="%/:=&?~+!$,;@*()[]'") for part in (parts.path, parts.query))
        address = parts._replace(path=path, query=query, fragment="").geturl()
        # GET, since many servers answer HEAD wrongly. The body is never read.
        request = urllib.request.Request(address, headers={"User-Agent": f"kb/{__version__}"})
        _web_opener().open(request, timeout=SECONDS_PER_SITE + 1).close()
    except HTTPError as error:
        error.close()
        return Trouble(error.code in _GONE, f"site {url} answers {error.code}")
    except (OSError, ValueError, HTTPException) as error:
        cause = error.reason if isinstance(error, URLError) else error
        return Trouble(False, f"site {url} cannot be reached: {getattr(cause, 'strerror', None) or cause}")
    return None


def _web_opener() -> urllib.request.OpenerDirector:
    """Without the file and FTP handlers, so that no redirect leads there."""
    opener = urllib.request.OpenerDirector()
    for kind in ("Proxy", "Unknown", "HTTP", "HTTPS", "HTTPDefaultError", "HTTPRedirect"):
        opener.add_handler(getattr(urllib.request, f"{kind}Handler")())
    opener.add_handler(urllib.request.HTTPErrorProcessor())
    return opener
