"""Sets a request beside the form that it was sent from, for the check of a mandate.

The description of a held write cannot serve for this, because it leaves out the changes to secret fields.
"""

from dataclasses import dataclass, field

from paraphe.browser.gate.changes import Trigger, changes_in, unchanged_in
from paraphe.browser.gate.fields import fields_of, media_type
from paraphe.browser.gate.form_memory import values_by_name
from paraphe.browser.gate.log import GatedRequest
from paraphe.browser.gate.page_view import Values
from paraphe.browser.gate.session_tokens import SessionTokens
from paraphe.contracts.operations import values_of


@dataclass(frozen=True)
class FormFacts:
    """Holds what is known of a request's fields from its page. Each set holds names of fields."""

    unchanged: set[str] = field(default_factory=set)
    """Only the page's word says that these hold what they should."""
    tokens: set[str] = field(default_factory=set)
    emptied: set[str] = field(default_factory=set)
    """These boxes were unticked and these lists emptied, for which a form sends nothing."""
    left_out: set[str] = field(default_factory=set)
    """The form would have sent these when it was first seen, even if blank, and the request lacks them."""
    buttons: set[str] = field(default_factory=set)
    unticked: set[str] = field(default_factory=set)
    """These boxes and lists were empty from the first. The form sends nothing for them, and so keeps them empty."""
    before: Values = field(default_factory=dict)
    """This holds what each changed field held before, where the page tells."""
    labels: dict[str, str] = field(default_factory=dict)


def facts_of(gated: GatedRequest, trigger: Trigger, session_tokens: SessionTokens) -> FormFacts:
    request = gated.request
    sent = values_by_name(fields_of(request, gated.charset))
    pairs = [
        (name, text)
        for operation in gated.operations
        for name, value in operation.fields.items()
        for text in values_of(value)
    ]
    of_operations = values_by_name(pairs)
    is_a_form = request.is_document or "form" in media_type(request)
    first = trigger.form.first if trigger.form else {}
    changes = [change for change in changes_in(sent, trigger) if change.name]
    set_by_form = trigger.form.fields_in(sent) if trigger.form and is_a_form else []
    return FormFacts(
        unchanged={*unchanged_in(sent, trigger), *session_tokens.find_unverified(of_operations, trigger)},
        tokens=session_tokens.find(of_operations, request, trigger),
        emptied={change.name for change in changes if not change.raw_after},
        left_out=_left_out(sent, trigger) if is_a_form else set(),
        buttons={name for name, _, _ in trigger.view.buttons if name not in first},
        unticked={name for name in set_by_form if name not in sent and not first[name].values},
        before={each.name: each.raw_before for each in changes if each.is_before_known and each.name in first},
        labels={name: seen.label for name, seen in first.items()} | {each.name: each.label for each in changes},
    )


def _left_out(sent: Values, trigger: Trigger) -> set[str]:
    first = trigger.form.first if trigger.form else {}
    return {name for name, seen in first.items() if seen.values and name not in sent}
