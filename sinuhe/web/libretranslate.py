"""The requests that LibreTranslate's clients make."""

from dataclasses import replace
from itertools import islice
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from sinuhe.errors import InputError
from sinuhe.formats.documents import Document
from sinuhe.formats.prose.plain import LONG_TEXT
from sinuhe.formats.registry import document_of_text, text_formats
from sinuhe.translate.options import Options
from sinuhe.translate.results import Translation
from sinuhe.web.access import Access
from sinuhe.web.backend import Backend
from sinuhe.web.parameters import Parameters

_MOST_ALTERNATIVES = 10


def libretranslate_routes(backend: Backend, access: Access) -> APIRouter:
    routes = APIRouter()
    source, target = backend.source, backend.target
    # Made once, since each checks the whole glossary.
    options = [replace(backend.options, nbest=1 + count) for count in range(1 + _MOST_ALTERNATIVES)]

    @routes.api_route("/translate", methods=["GET", "POST"])
    async def translate(request: Request) -> JSONResponse:
        return JSONResponse(await _translate(backend, options, await access.admit(request), request))

    @routes.api_route("/languages", methods=["GET", "POST"])
    async def languages() -> JSONResponse:
        return JSONResponse(
            [
                {"code": source.code, "name": source.name, "targets": [target.code]},
                {"code": target.code, "name": target.name, "targets": []},
            ]
        )

    @routes.api_route("/detect", methods=["GET", "POST"])
    async def detect() -> None:
        raise HTTPException(501, f"This server does not detect languages. It translates {source.name} only.")

    @routes.get("/frontend/settings")
    async def settings() -> JSONResponse:
        return JSONResponse(
            {
                "language": {"source": source._asdict(), "target": target._asdict()},
                "apiKeys": access.api_key is not None,
                "keyRequired": access.api_key is not None,
                "charLimit": -1,
                "suggestions": False,
                "filesTranslation": False,
                "supportedFilesFormat": [],
                "corrections": backend.teachable is not None,
            }
        )

    return routes


async def _translate(
    backend: Backend, options_by_alternatives: list[Options], parameters: Parameters, request: Request
) -> dict[str, Any]:
    texts, source = parameters.texts("q"), parameters.text("source")
    _check_languages(backend, source, parameters.text("target"))
    documents = await _documents(texts, parameters.text("format", "text"))
    wanted = parameters.count("alternatives", _MOST_ALTERNATIVES)
    options = options_by_alternatives[0 if sum(map(len, texts)) > LONG_TEXT else wanted]
    segments = [gap.text for document in documents for gap in document.gaps]
    results = iter(await backend.translate(segments, options, request.is_disconnected))
    versions = [_versions(document, list(islice(results, len(document.gaps)))) for document in documents]

    answer: dict[str, list[Any]] = {"translatedText": [best for best, *_ in versions]}
    if wanted:
        answer["alternatives"] = [others[:wanted] for _, *others in versions]
    if source == "auto":  # a confidence of 0 is LibreTranslate's way to say that the language is assumed
        answer["detectedLanguage"] = [{"language": backend.source.code, "confidence": 0}] * len(texts)
    return answer if parameters.is_list("q") else {name: values[0] for name, values in answer.items()}


def _check_languages(backend: Backend, source: str, target: str) -> None:
    offer = f"This server translates from {backend.source.code} to {backend.target.code}."
    if source != "auto" and not backend.source.matches(source):
        raise InputError(f"{source[:40]} is not supported as the source. {offer}")
    if not backend.target.matches(target):
        raise InputError(f"{target[:40]} is not supported as the target. {offer}")


async def _documents(texts: list[str], form: str) -> list[Document]:
    if form not in text_formats():
        offer = " or ".join(sorted(text_formats(), reverse=True))
        raise InputError(f"{form[:40]} format is not supported. Use {offer}.")
    if sum(map(len, texts)) <= LONG_TEXT:  # quicker than a change of threads
        return [document_of_text(text, form) for text in texts]
    return await run_in_threadpool(lambda: [document_of_text(text, form) for text in texts])


def _versions(document: Document, results: list[list[Translation]]) -> list[str]:
    """The document's distinct translations, best first. The nth takes each segment's nth, if it has one."""
    versions = []
    for rank in range(max(map(len, results), default=1)):
        for gap, nbest in zip(document.gaps, results, strict=True):
            for translation in [*nbest[rank : rank + 1], *nbest]:
                if gap.fill(translation.text, translation.origin, translation.findings):
                    break
        content = document.render()
        versions.append(content if isinstance(content, str) else content.decode())
    return list(dict.fromkeys(versions))
