"""Failures in the shape of Azure Custom Vision's."""

from fastapi import Response
from fastapi.responses import JSONResponse

from saltag import errors
from saltag.api.problems import as_problem, problem_document, problem_headers

_STATUS_AND_CODE: dict[type[errors.Problem], tuple[int, str]] = {
    errors.NoPicture: (400, "BadRequestImageStream"),
    errors.NotAPicture: (400, "BadRequestImageFormat"),
    errors.DamagedPicture: (400, "BadRequestImageFormat"),
    errors.UploadTooLarge: (400, "BadRequestImageSizeBytes"),
    errors.TooManyPixels: (400, "BadRequestImageDimensions"),
    errors.FetchRefused: (400, "BadRequestImageUrl"),
    errors.FetchFailed: (400, "BadRequestImageUrl"),
    errors.Unauthorized: (401, "Unauthorized"),
    errors.Forbidden: (403, "Forbidden"),
    errors.CollectionNotFound: (404, "NotFoundProject"),
    errors.RouteNotFound: (404, "NotFound"),
    errors.MethodNotAllowed: (405, "BadRequestNotSupported"),
    errors.Overloaded: (429, "BadRequestExceededQuota"),
    errors.Transient: (503, "ErrorPredictionServiceUnavailable"),
}


def azure_error_response(error: Exception) -> Response:
    problem = as_problem(error)
    known = (found for kind, found in _STATUS_AND_CODE.items() if isinstance(problem, kind))
    other = (400, "BadRequest") if problem.status < 500 else (problem.status, "ErrorPrediction")
    status, code = next(known, other)
    headers = {"Allow": "POST"} if status == 405 else problem_headers(problem)
    body = {"code": code, "message": problem_document(problem)["detail"]}
    return JSONResponse(body, status, headers)
