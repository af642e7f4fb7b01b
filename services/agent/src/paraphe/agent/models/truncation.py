"""Tells from a server's own token counts that it cut a prompt down to its context, and said nothing."""

import json

from paraphe.agent.models.openai_turns import Json, text_of

# Ollama fills its context, or half of it, to within a few tokens.
_FULL_CONTEXTS = {2**power + spare for power in range(10, 21) for spare in range(-1, 4)}
# Instructions, tools and pages take 3 to 4 characters a token.
_MOST_CHARACTERS_A_TOKEN = 4.5


class Truncation:
    def __init__(self, tools: list[Json]) -> None:
        self._tools_size = len(json.dumps(tools))
        self._messages: list[Json] = []
        self._tokens = 0
        self._source: object = None

    def notice(self, messages: list[Json], tokens: int | None, source: object) -> bool:
        """`source` says who counted: a router may pass each call to a server with another template."""
        if not tokens:
            return False
        added = self._added(messages) if source == self._source else []
        before = self._tokens
        self._messages, self._tokens, self._source = messages, tokens, source
        if tokens in _FULL_CONTEXTS:
            size = self._tools_size + sum(len(text_of(message)) for message in messages)
            if size > tokens * _MOST_CHARACTERS_A_TOKEN or (added and tokens == before):
                return True
        # A word is a token at least. A count that never moves is no count at all.
        words = sum(len(text_of(message).split()) for message in added if message["role"] == "tool")
        return bool(added) and tokens != before and tokens < before + words

    def _added(self, messages: list[Json]) -> list[Json]:
        """Nothing, unless the prompt can only have grown since the last call."""
        known = len(self._messages)
        if not known or messages[:known] != self._messages:
            return []
        if any(message["role"] == "user" for message in messages[known:]):
            return []  # chat templates drop the thinking that came before a user's message
        return messages[known:]
