"""What tokens cost, by the list prices that genai-prices ships."""

from contextlib import suppress

import genai_prices

from paraphe.contracts.events import Usage


def cost_of(model: str, usage: Usage, version: str | None = None) -> float | None:
    """None if nobody measured the tokens or knows the price. The model that answered is the one billed."""
    if usage.input_tokens is None:
        return None
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        output_tokens=usage.output_tokens,
    )
    provider = "openai" if model.startswith("openai:") else "google"
    for name in filter(None, (version, model.removeprefix("openai:"))):
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(counts, name, provider_id=provider).total_price)
    return None
