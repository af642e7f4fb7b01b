"""Renders the console and the reports, in English or French."""

import base64
import hashlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import Request
from fastapi.datastructures import URL
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from paraphe.service.text import visible
from paraphe.web import actions, outcomes, records
from paraphe.web.steps import steps_of
from paraphe.web.translation import Language, _, ngettext, pgettext, shown, speaking

_TEMPLATES = Path(__file__).with_name("templates")


def _concatenate(folder: Path, pattern: str) -> str:
    """Returns the shared styles or scripts, followed by the service's own.

    They are put inside each page, so that a saved report needs no other file.
    """
    files = [*sorted(_TEMPLATES.glob(pattern)), *sorted(folder.glob(pattern))]
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def _csp_hash(source: str) -> str:
    """Returns the Content-Security-Policy source that allows this one inline style or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def language_of(request: Request) -> Language:
    asked = request.query_params.get("lang") or request.cookies.get("paraphe_lang")
    return "fr" if (asked or request.headers.get("accept-language", "")).lower().startswith("fr") else "en"


def address_of(request: Request) -> str:
    """Returns the address of the page that the reader is on. After a post, that is the page that held the form."""
    if request.method == "GET":
        url = URL(path=quote(request.scope["path"]), query=request.url.query)
    else:
        referer = request.headers.get("referer", "")
        is_own = referer.partition("://")[2].startswith(f"{request.url.netloc}/")
        url = URL("/" + referer.split("/", 3)[3].lstrip("/\\") if is_own else "/")
    return str(url.remove_query_params("lang"))


async def use_readers_language(request: Request) -> AsyncIterator[None]:
    """Puts every message of a route, errors included, in the reader's language. It is a FastAPI dependency."""
    with speaking(language_of(request)):
        yield


class Pages:
    """Renders a service's templates. Every value is escaped, and its invisible characters are spelt out."""

    def __init__(self, folder: Path, **names: Any) -> None:
        style, script = _concatenate(folder, "*.css"), _concatenate(folder, "*.js")
        self._policy = (
            f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)}; "
            "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'"
        )
        self._templates = Environment(
            loader=FileSystemLoader([folder, _TEMPLATES]),
            autoescape=True,
            finalize=shown,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals.update(_=_, ngettext=ngettext, pgettext=pgettext)
        self._templates.globals.update(actions=actions, outcomes=outcomes, records=records, steps_of=steps_of)
        self._templates.globals.update(
            names, STYLE=Markup(style), SCRIPT=Markup(script), POLICY=self._policy, visible=visible
        )

    def render(self, name: str, lang: Language, **context: Any) -> str:
        with speaking(lang):
            return self._templates.get_template(name).render(lang=lang, **context)

    def respond(
        self, request: Request, name: str, status: int = 200, address: str | None = None, **context: Any
    ) -> HTMLResponse:
        """Renders a template in the reader's language, with security headers.

        `address` is where the page can be fetched again.
        """
        lang, address = language_of(request), address or address_of(request)
        links = {code: str(URL(address).include_query_params(lang=code)) for code in ("en", "fr")}
        reader = {key: getattr(request.state, key, None) for key in ("csrf", "operator")}
        page = self.render(name, lang, address=address, languages=links, status=status, **reader, **context)
        headers = {
            "Content-Security-Policy": f"{self._policy}; frame-ancestors 'none'",
            "Cache-Control": "no-store",
        }
        response = HTMLResponse(page, status, headers | {"Referrer-Policy": "same-origin"})
        if "lang" in request.query_params:
            response.set_cookie("paraphe_lang", lang, max_age=365 * 86_400, samesite="lax")
        return response
