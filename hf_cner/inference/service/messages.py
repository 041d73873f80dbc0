"""What a request and an answer hold. The OpenAPI description is made from these."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import pydantic
from starlette.exceptions import HTTPException

from hf_cner.data.fields import Field

MOST_NOTES = 10_000  # in one request


class TagRequest(pydantic.BaseModel, extra="forbid", strict=True):
    """Give either `text` or `texts`."""

    text: str | None = pydantic.Field(None, description="One note.", examples=["上腹部疼痛3天，无恶心、呕吐。"])
    id: str | int | None = pydantic.Field(None, description="The id for the row of `text`.")
    # Each is checked later, by itself, so that a bad one does not fail the others.
    texts: Annotated[list[pydantic.SkipValidation[str]], pydantic.Field(max_length=MOST_NOTES)] | None = pydantic.Field(
        None, description="Several notes. Their rows come in the same order, with ids from 1."
    )
    offsets: Literal["codepoints", "utf16"] = pydantic.Field(
        "codepoints", description="What `start` and `end` count. Java, C# and JavaScript need `utf16`."
    )


class Problem(pydantic.BaseModel):
    error: str


class FailedRow(pydantic.BaseModel):
    """In a list, this stands in for the row of a note that could not be tagged."""

    id: str
    error: str


class Health(pydantic.BaseModel):
    status: Literal["ready"]


def answer_type(fields: Iterable[Field]) -> Any:
    keys: dict[str, Any] = {field.name: (field.annotation, ...) for field in fields}
    finding: Any = pydantic.create_model("Finding", **keys)
    row: Any = pydantic.create_model("Row", id=(str, ...), text=(str, ...), entities=(list[finding], ...))
    return row | list[row | FailedRow]


def parse_request(body: bytes) -> TagRequest:
    """No error repeats any of the body, as FastAPI's own would. Even an unknown key might be a note."""
    try:
        request = TagRequest.model_validate(json.loads(body))  # unlike pydantic's parser, it takes a lone surrogate
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        if first["loc"] and first["loc"][0] in TagRequest.model_fields:
            raise HTTPException(422, f"{first['loc'][0]}: {first['msg']}") from None
        keys = ", ".join(TagRequest.model_fields)
        raise HTTPException(422, f"the body must be a JSON object with no other keys than {keys}") from None
    except json.JSONDecodeError as error:
        raise HTTPException(400, f"the body is not JSON: see line {error.lineno}, column {error.colno}") from None
    except (ValueError, RecursionError):
        raise HTTPException(400, "the body must be JSON in UTF-8") from None
    if (request.text is None) == (request.texts is None):
        raise HTTPException(422, "give either text or texts")
    if request.id is not None and request.text is None:
        raise HTTPException(422, "id goes with text; the rows of texts are numbered from 1")
    return request
