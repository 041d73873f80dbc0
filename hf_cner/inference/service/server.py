"""Starting and stopping the service."""

import gc
import logging
import os
import socket
from typing import Any

import uvicorn

from hf_cner.inference.chunks import schema_for
from hf_cner.inference.service.access import api_key_for, is_loopback
from hf_cner.inference.service.admission import Admission
from hf_cner.inference.service.batcher import Batcher
from hf_cner.inference.service.routes import build_app
from hf_cner.inference.service.workers import warm_workers
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)


def run_service(settings: dict[str, Any], host: str, port: int, *, workers: int, max_body: int, max_queue: int) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish what was accepted. `settings` are those of `hf_cner.pipeline`."""
    key = api_key_for(host)
    with _bound_socket(host, port) as listener, warm_workers(settings, workers) as warm:
        config = uvicorn.Config(
            build_app(Batcher(warm), Admission(max_body, max_queue), schema_for(settings, {}), key),
            http="h11",  # httptools drops the body of a request that offers HTTP/2, as Java's client does by default
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than most clients keep an idle connection
            timeout_graceful_shutdown=300,
            log_config=None,
            log_level="critical",  # its tracebacks, and the URLs in its access log, could quote a note
            access_log=False,
        )
        config.load()
        gc.freeze()  # so that no request waits for a collection to look through the model's tables
        listener.listen(config.backlog)
        if not is_loopback(host):
            logger.warning("notes and the key cross the network unencrypted, unless a TLS proxy stands in front")
        logger.info("ready at http://%s:%d", f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def _bound_socket(host: str, port: int) -> socket.socket:
    """Bound before the model loads, so that a port in use shows at once."""
    # Asyncio sends small answers without delay only if the protocol is named.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":  # a restart need not wait for old connections; on Windows this would share the port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise CnerError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    return listener
