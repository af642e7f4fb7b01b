"""What tokens cost, by the list prices that genai-prices ships."""

from contextlib import suppress
from datetime import datetime

import genai_prices

from paraphe.contracts.events import Usage


def cost_of(
    model: str, usage: Usage, version: str | None = None, server: str | None = None, at: datetime | None = None
) -> float | None:
    """The price of one call: tiers go by a call's size, so a sum of calls must not be priced.

    The version that answered is the one billed, at its price of that day. None if nobody measured
    the tokens or knows the price.
    """
    if usage.input_tokens is None:
        return None
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        output_tokens=usage.output_tokens,
    )
    provider = {"openai": "openai", "outside": None}.get(
        model.partition(":")[0], "google"
    )  # None: by the model's name
    for name in filter(None, (version, model.removeprefix("openai:").removeprefix("vertex:"))):
        if server:
            with suppress(LookupError, ValueError):
                price = genai_prices.calc_price(
                    counts, name, provider_api_url=server, genai_request_timestamp=at
                )
                return float(price.total_price)
        # A server that has no price list may be a gateway to OpenAI.
        with suppress(LookupError, ValueError):
            price = genai_prices.calc_price(counts, name, provider_id=provider, genai_request_timestamp=at)
            return float(price.total_price)
    return None
