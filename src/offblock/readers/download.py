"""Fetching a month of BTS's public on-time data."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from offblock.core.errors import OffblockError
from offblock.core.files import replacing
from offblock.core.progress import track

BTS_URL = "https://transtats.bts.gov/PREZIP"
MAX_DOWNLOAD_MB = 500
SILENCE_LIMIT_S = 120

_MB = 2**20


def download_bts(month: str, out: Path | None = None, *, base_url: str = BTS_URL) -> Path:
    """Save the zip for `month`, written YYYY-MM, whole or not at all. `out` is a folder, or a name ending in .zip."""
    found = re.fullmatch(r"(\d{4})-(0?[1-9]|1[0-2])", month.strip())
    if not found or (int(found[1]), int(found[2])) < (1987, 10):
        raise OffblockError(f"{month!r} is no month of BTS's record, which begins in 1987-10.\nWrite it as 2024-06.")
    if not base_url.startswith(("https://", "http://")):
        raise OffblockError(f"{base_url!r} is not a web address.\nBegin it with https://.")
    year, number = int(found[1]), int(found[2])
    url = f"{base_url.rstrip('/')}/On_Time_Reporting_Carrier_On_Time_Performance_1987_present_{year}_{number}.zip"
    path = out if out and out.suffix.lower() == ".zip" else (out or Path()) / f"bts-{year}-{number:02d}.zip"
    with replacing(path) as draft, draft.open("w+b") as file:
        for block in _blocks(url):
            file.write(block)
        if not zipfile.is_zipfile(file):
            raise OffblockError(f"{url}: what came is not a whole zip file.\nTry again later.")
    return path


def _blocks(url: str) -> Iterator[bytes]:
    try:
        with urlopen(Request(url, headers={"User-Agent": "offblock"}), timeout=SILENCE_LIMIT_S) as answer:
            total = -(-answer.length // _MB) if answer.length else None
            blocks = track(iter(partial(answer.read, _MB), b""), "Downloading", total=total, unit="MB")
            for count, block in enumerate(blocks, 1):
                if max(count, total or 0) > MAX_DOWNLOAD_MB:
                    raise OffblockError(f"{url}: over {MAX_DOWNLOAD_MB} MB, which no month is.\nCheck the address.")
                yield block
    except HTTPError as error:
        remedy = "BTS publishes a month about three months later." if error.code == 404 else "Try again later."
        raise OffblockError(f"{url}: the server answered {error.code} {error.reason}.\n{remedy}") from error
    except (OSError, HTTPException, ValueError) as error:
        raise OffblockError(
            f"{url}: the download failed ({getattr(error, 'reason', error)}).\n"
            "Check the connection, or fetch this address in a browser; offblock reads the zip as it is."
        ) from error
