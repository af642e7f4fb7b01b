"""Stops the DevTools commands that would take a well-meaning agent around the gate, or hide its actions."""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraphe.contracts.wire import origin_of
from paraphe.service.relay import Answered

_OWN_PROXY = "a new context could have a proxy of its own. Use the default context, which is logged in"
_DIRECT = "with the cookies, a request could go around the gate"
_REFUSED = {
    "Target.createBrowserContext": _OWN_PROXY,
    "Target.sendMessageToTarget": "it hides another command. Attach with `flatten`",
    "Target.exposeDevToolsProtocol": "it would give the page a connection of its own",
    "Storage.getCookies": _DIRECT,
    "Network.getCookies": _DIRECT,
    "Network.getAllCookies": _DIRECT,
    "Page.getCookies": _DIRECT,
    "Browser.crash": "the browser is the trial's",
}
_WITH_FILES = ("DOM.setFileInputFiles", "Input.dispatchDragEvent")
_SERVER_ERROR = -32000


@dataclass(frozen=True)
class CommandFilter:
    """Screens the DevTools commands of one outside agent."""

    origins: list[str]
    downloads: Path
    """Downloads go to this folder, unless the agent names a temporary folder."""
    state_folder: Path
    note_blocked: Callable[[str], None]

    def screen(self, message: str) -> str | Answered:
        """Returns the command to pass on to Chromium, or the door's own answer if it is not passed on."""
        try:
            command = json.loads(message)
            method, params = command["method"], dict(command.get("params") or {})
            refusal = self._refusal(method, params)
        except (ValueError, LookupError, TypeError, AttributeError):
            return _answer({}, "Not a DevTools command.")
        if refusal:
            return _answer(command, f"Paraphe's door refuses {method}: {refusal}.")
        if method == "Browser.close":  # Chromium stays open, so that pending requests reach the gate's log.
            return _answer(command)
        if method in ("Browser.setDownloadBehavior", "Page.setDownloadBehavior"):
            command["params"] = params | self._downloads_to(params)
        return json.dumps(command)  # Chromium gets the command as it was read here, even if a key was repeated.

    def _refusal(self, method: str, params: dict[str, Any]) -> str | None:
        """Returns why a command is refused, or None if it may pass."""
        if method in ("Page.navigate", "Target.createTarget", "Network.loadNetworkResource"):
            return self._check_destination(params.get("url") or "about:blank")
        if method in _WITH_FILES:
            files = params.get("data", params).get("files") or ()
            return "that file is Paraphe's own" if any(map(self._is_in_state_folder, files)) else None
        return _REFUSED.get(method)

    def _check_destination(self, url: str) -> str | None:
        """Returns why a URL may not be opened, or None if it may.

        The gate cannot check this alone: Chromium opens a file, and refuses some ports, without any request.
        """
        if origin_of(url) in self.origins or url.startswith(("about:blank", "data:", "blob:", "javascript:")):
            return None
        if not url.startswith(("chrome:", "about:")):  # Clients open the new-tab page by themselves.
            self.note_blocked(url)
        return "its origin is not allowed"

    def _downloads_to(self, params: dict[str, Any]) -> dict[str, str]:
        """Returns the download settings that must replace the agent's, or none if the agent's are acceptable.

        Chromium has one setting for all its clients, and a download that it denied would not be judged.
        """
        folder = str(params.get("downloadPath") or "/")
        is_temporary = Path(folder).resolve().is_relative_to(Path(tempfile.gettempdir()).resolve())
        if (
            params.get("behavior") in ("allow", "allowAndName")
            and is_temporary
            and not self._is_in_state_folder(folder)
        ):
            return {}
        return {"behavior": "allow", "downloadPath": str(self.downloads)}

    def _is_in_state_folder(self, path: str) -> bool:
        return Path(path).resolve().is_relative_to(self.state_folder.resolve())


def _answer(command: dict[str, Any], error: str | None = None) -> Answered:
    address = {key: command[key] for key in ("id", "sessionId") if key in command}
    outcome = {"error": {"code": _SERVER_ERROR, "message": error}} if error else {"result": {}}
    return Answered(json.dumps(address | outcome))
