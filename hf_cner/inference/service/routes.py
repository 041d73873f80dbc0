"""The service's routes."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from hf_cner.data.notes import Note
from hf_cner.inference.service.access import check_caller
from hf_cner.inference.service.admission import Admission
from hf_cner.inference.service.batcher import Batcher
from hf_cner.inference.service.messages import Health, Problem, TagRequest, answer_type, parse_request
from hf_cner.inference.service.note_page import NotePage
from hf_cner.inference.service.workers import Order, log_failure
from hf_cner.io.writers.rows import decode_row, to_json
from hf_cner.io.writers.schema import Schema
from hf_cner.model.errors import CnerError
from hf_cner.model.text import check_note

FAILED = "the note could not be tagged; the service's log says where it failed"
PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def build_app(batcher: Batcher, admission: Admission, schema: Schema, key: str | None) -> ASGIApp:
    app = FastAPI(
        title="hf-cner",
        summary="Clinical entities from Chinese medical notes",
        version="1",
        lifespan=lambda app: batcher.running(),
        docs_url=None,  # both viewers load their scripts from the internet
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # it would see notes
        exception_handlers={HTTPException: _error_answer, Exception: _error_answer},
    )
    page = NotePage(schema, needs_key=key is not None)

    @app.post("/tag", **_description(schema, admission, key is not None))
    async def tag(request: Request) -> Response:
        """Find the entities in one note, or in a list of them."""
        check_caller(request.headers, key)
        async with admission.admitted(request) as body:
            asked = parse_request(body)
            utf16 = asked.offsets == "utf16"
            if asked.texts is None:
                answer = await _tag_one(batcher, asked, utf16)
            else:
                answer = await _tag_list(batcher, asked.texts, utf16)
        return Response(answer, headers=PRIVATE, media_type="application/json")

    @app.get("/health", operation_id="health")
    async def health() -> Health:
        """The service listens only once it is warm, so any answer means that it is ready."""
        return Health(status="ready")

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page.html, headers=PRIVATE | {"X-Frame-Options": "DENY"})

    @app.post("/page/findings", include_in_schema=False)
    async def findings_for_the_page(request: Request) -> Response:
        check_caller(request.headers, key)
        async with admission.admitted(request) as body:
            note, findings = decode_row(await _tag_one(batcher, parse_request(body), utf16=False))
            html = await asyncio.to_thread(page.findings_html, note.text, findings)
        return HTMLResponse(html.encode(errors="replace"), headers=PRIVATE)

    if key is not None:
        app.openapi()["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return _with_shortcut(app, tag)


def _with_shortcut(app: FastAPI, tag: Callable[[Request], Awaitable[Response]]) -> ASGIApp:
    """`POST /tag` skips FastAPI's middleware and router, which cost a tenth as much as tagging a note."""

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        if (scope.get("method"), scope.get("path")) != ("POST", "/tag"):
            await app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            response = await tag(request)
        except Exception as error:
            response = await _error_answer(request, error)
        await response(scope, receive, send)

    return dispatch


async def _tag_one(batcher: Batcher, asked: TagRequest, utf16: bool) -> bytes:
    if fault := _fault_of(asked.text):
        raise HTTPException(422, fault)
    [row] = await batcher.tag([Order(Note("1" if asked.id is None else str(asked.id), asked.text or ""), utf16)])
    if row is None:
        raise HTTPException(500, FAILED)
    return row


async def _tag_list(batcher: Batcher, texts: list[str], utf16: bool) -> bytes:
    notes = [Note(str(number), text) for number, text in enumerate(texts, 1)]
    faults = list(map(_fault_of, texts))
    tagged = iter(
        await batcher.tag([Order(note, utf16) for note, fault in zip(notes, faults, strict=True) if not fault])
    )
    rows = []
    for note, fault in zip(notes, faults, strict=True):
        row = None if fault else next(tagged)
        rows.append(row or to_json({"id": note.id, "error": fault or FAILED}))
    return b"[" + b",".join(rows) + b"]\n"


def _fault_of(text: object) -> str | None:
    try:
        check_note(text)
    except CnerError as error:
        return str(error)
    return None


def _description(schema: Schema, admission: Admission, needs_key: bool) -> dict[str, Any]:
    """The route reads its own body, to refuse a large one early, so FastAPI cannot tell all this from its signature."""
    problems = {
        400: "The body is not JSON in UTF-8.",
        401: "The API key is missing or wrong.",
        413: f"The body is larger than {admission.max_body:,} bytes.",
        422: "A key or a value is wrong, or the note is too long.",
        503: "The queue is full.",
        "default": "Another problem.",
    }
    body = {"required": True, "content": {"application/json": {"schema": TagRequest.model_json_schema()}}}
    return {
        "operation_id": "tag",
        "response_model": answer_type(schema.by_name.values()),
        "response_description": "A row for `text`, or a list of rows for `texts`.",
        "responses": {status: {"model": Problem, "description": words} for status, words in problems.items()},
        "openapi_extra": {"requestBody": body, "security": [{"key": []}] if needs_key else []},
    }


async def _error_answer(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    log_failure("a request failed", error)
    return JSONResponse({"error": "the request failed; the service's log says where"}, 500)
