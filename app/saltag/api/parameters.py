"""Strict reading of query parameters and form fields, so that a typo never passes."""

import difflib
import string
from collections.abc import Iterable, Sequence
from typing import TypeVar, get_origin
from urllib.parse import quote_from_bytes, unquote_to_bytes

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from saltag.errors import InvalidParameter, UnknownParameter

Options = TypeVar("Options", bound=BaseModel)


def query_parameters_of(route: APIRoute) -> dict[str, bool]:
    """Each parameter's name, and whether it may repeat."""
    return {
        field.alias: get_origin(field.field_info.annotation) is list
        for field in get_flat_params(route.dependant)
        if not isinstance(field.field_info, params.Path | params.Header | params.Cookie)
    }


def check_query(request: Request, known: dict[str, bool]) -> None:
    query: bytes = request.scope["query_string"]
    as_text(unquote_to_bytes(query), "The query")
    # curl sends `?label=café` unescaped, and Starlette would read those bytes as Latin-1.
    request.scope["query_string"] = quote_from_bytes(query, safe=string.punctuation).encode()
    _gather(request.query_params.multi_items(), known)


def with_form_fields(
    options: Options, request: Request, fields: Sequence[tuple[str, str]]
) -> Options:
    """Where a route takes an upload, each of its options may come as a form field instead."""
    if not fields:
        return options
    model = type(options)
    known = {name: get_origin(f.annotation) is list for name, f in model.model_fields.items()}
    try:
        return model.model_validate(_gather([*request.query_params.multi_items(), *fields], known))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


def as_text(data: bytes, what: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise InvalidParameter(f"{what} is not in UTF-8. Send text in that encoding.") from error


def _gather(items: Iterable[tuple[str, str]], known: dict[str, bool]) -> dict[str, object]:
    values: dict[str, list[str]] = {}
    for name, value in items:
        if name not in known:
            raise UnknownParameter(_describe_unknown(name, list(known)))
        if name in values and not known[name]:
            raise InvalidParameter(f"The parameter {name!r} is given twice. Give it once.")
        values.setdefault(name, []).append(value)
    return {name: given if known[name] else given[0] for name, given in values.items()}


def _describe_unknown(name: str, known: Sequence[str]) -> str:
    advice = f"This route takes: {', '.join(known)}." if known else "This route takes none."
    if similar := difflib.get_close_matches(name[:80], known, n=1):
        advice = f"Did you mean {similar[0]!r}?"
    return f"There is no parameter {name[:80]!r}. {advice}"
