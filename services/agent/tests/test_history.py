from paraphe.agent.models.history import PAGE_MEMORY, History, Message, Turn
from paraphe.contracts.page_text import whole_page


def test_old_pages_are_dropped_and_the_notes_and_the_latest_page_stay():
    history = History("Read every page")
    history.turns.append(Turn([], results=[Message("the code is 4711")]))
    for n in range(50):
        page = whole_page(f"/p?{n}", "Title", f"text of page {n}." + "\na line of some ordinary words" * 150)
        history.turns.append(Turn([], results=[Message("Done.", page, whole_page=True)]))
        history.trim()
        assert sum(len(message.page) for message in history.messages()) <= PAGE_MEMORY
    told = "\n".join(message.content for message in history.messages())
    assert "4711" in told and "text of page 49." in told and "text of page 3." not in told
