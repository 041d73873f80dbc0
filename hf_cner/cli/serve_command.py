"""`hf-cner serve`."""

import signal
import sys
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from hf_cner.cli import options, tagger_options
from hf_cner.model.errors import CnerError


def serve(
    model: options.Models = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but a loopback address needs an API key in HF_CNER_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8000,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes to tag with; at most one per core.")] = 1,
    max_body: Annotated[int, Option(min=1, metavar="BYTES", help="A larger request gets 413.")] = 8_000_000,
    max_queue: Annotated[
        int, Option(min=1, metavar="BYTES", help="Past this much of unanswered requests, a new one gets 503.")
    ] = 16_000_000,
    fields: tagger_options.Fields = None,
    labels: tagger_options.Labels = None,
    codes: tagger_options.Codes = None,
    dictionary: tagger_options.Dictionary = None,
    cues: tagger_options.Cues = None,
    roles: tagger_options.Roles = None,
    site_labels: tagger_options.SiteLabels = None,
    described_labels: tagger_options.DescribedLabels = None,
    device: tagger_options.Device = None,
) -> None:
    """Tag notes over HTTP, for other programs and on a page.

    \b
    POST /tag           {"text": …} gives a row as `tag` does, and {"texts": […]} a list of rows
    GET  /              a page to paste a note into
    GET  /health        answers once the service is ready
    GET  /openapi.json  the typed description
    """
    settings = tagger_options.pipeline_keywords(
        fields=fields,
        labels=labels,
        codes=codes,
        dictionary=dictionary,
        cues=cues,
        roles=roles,
        site_labels=site_labels,
        described_labels=described_labels,
        device=device,
    )
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise CnerError("the service needs FastAPI and uvicorn: install the extra hf-cner[serve]")
    from hf_cner.inference.service.server import run_service

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes the signal on once it has answered all
    run_service({"model": model, **settings}, host, port, workers=workers, max_body=max_body, max_queue=max_queue)
