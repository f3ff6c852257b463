"""Downloading publishers' files from the Hugging Face hub, or the mirror that HF_ENDPOINT names.

`hf_hub_download` takes only whole files, and a model here may be a quarter of one.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_url
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from saltag.errors import ModelUnavailable
from saltag.vision.networks.models import Model, Progress

CONNECT_SECONDS = 10
CHUNK_BYTES = 1 << 20


def download(model: Model, folder: Path, progress: Progress) -> None:
    """Save the model's downloads in `folder`, each checked against its pinned digest."""
    stage = f"Downloading {model.name}"
    done = 0
    progress(stage, done, model.download_bytes)
    for source in model.downloads:
        digest = hashlib.sha256()
        with (folder / source.file).open("wb") as file:
            file.truncate(source.size)
            for span in source.spans:
                file.seek(span.start)
                for chunk in _stream(model, source.file, span):
                    file.write(chunk)
                    digest.update(chunk)
                    done += len(chunk)
                    progress(stage, done, model.download_bytes)
        if digest.hexdigest() != source.sha256:
            raise _unavailable(model, f"{source.file} does not match its pinned SHA-256")


def _stream(model: Model, file: str, span: range) -> Iterator[bytes]:
    url = hf_hub_url(model.repository, file, revision=model.revision)
    headers = {"Range": f"bytes={span.start}-{span.stop - 1}", "Accept-Encoding": "identity"}
    timeout = httpx.Timeout(constants.HF_HUB_DOWNLOAD_TIMEOUT, connect=CONNECT_SECONDS)
    try:
        with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
            if not response.is_success:
                raise _unavailable(model, f"{url} answered {response.status_code}")
            # A server may ignore the range and send the file from its start.
            position = span.start if response.status_code == 206 else 0
            for chunk in response.iter_bytes(CHUNK_BYTES):
                yield chunk[max(span.start - position, 0) : span.stop - position]
                position += len(chunk)
                if position >= span.stop:
                    return
    except (httpx.HTTPError, OfflineModeIsEnabled) as error:
        raise _unavailable(model, f"the request for {url} failed ({error})") from error


def _unavailable(model: Model, cause: str) -> ModelUnavailable:
    return ModelUnavailable(
        f"The model {model.name} cannot be downloaded: {cause}. Try again, or run "
        "`saltag models fetch` on a machine that can reach the hub, copy its model folder here "
        "and point SALTAG_MODEL_DIR at it."
    )
