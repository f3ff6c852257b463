"""Downloading publishers' files from the Hugging Face hub, or the mirror that HF_ENDPOINT names.

`hf_hub_download` takes only whole files, and a model here may be a quarter of one.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_url
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import httpx

from saltag.errors import ModelUnavailable
from saltag.vision.networks.models import Download, Model, Progress

CONNECT_SECONDS = 10
CHUNK_BYTES = 1 << 20


def download(model: Model, folder: Path, progress: Progress) -> None:
    """Save the model's downloads in `folder`, each checked against its pinned digest."""
    stage = f"Downloading {model.name}"
    done, total = 0, sum(part.size for part in model.downloads)
    progress(stage, done, total)
    for part in model.downloads:
        digest = hashlib.sha256()
        with (folder / part.saved_as).open("wb") as file:
            for chunk in _stream(model, part):
                file.write(chunk)
                digest.update(chunk)
                done += len(chunk)
                progress(stage, done, total)
        if digest.hexdigest() != part.sha256:
            raise _unavailable(model, f"{part.file} does not match its pinned SHA-256")


def _stream(model: Model, part: Download) -> Iterator[bytes]:
    url = hf_hub_url(model.repository, part.file, revision=model.revision)
    end = part.start + part.size
    headers = {"Range": f"bytes={part.start}-{end - 1}", "Accept-Encoding": "identity"}
    timeout = httpx.Timeout(constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=CONNECT_SECONDS)
    try:
        with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
            if not response.is_success:
                raise _unavailable(model, f"{url} answered {response.status_code}")
            # A server may ignore the range and send the file from its start.
            position = part.start if response.status_code == 206 else 0
            for chunk in response.iter_bytes(CHUNK_BYTES):
                yield chunk[max(part.start - position, 0) : end - position]
                position += len(chunk)
                if position >= end:
                    return
    except (httpx.HTTPError, OfflineModeIsEnabled) as error:
        raise _unavailable(model, f"{url} cannot be reached ({error})") from error


def _unavailable(model: Model, cause: str) -> ModelUnavailable:
    return ModelUnavailable(
        f"The model {model.name} cannot be downloaded: {cause}. Try again, or run "
        "`saltag models fetch` on a machine that can reach the hub, copy its model folder here "
        "and point SALTAG_MODEL_DIR at it."
    )
