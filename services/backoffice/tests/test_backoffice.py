import csv
import io
import re

import httpx2
import pytest

from paraphe.backoffice.french import read_amount


@pytest.fixture
def clerk(stack):
    """Gives a client that is logged in on a practice copy. The next trial on it undoes what a test writes."""
    client = httpx2.Client(
        base_url=stack.settings.url_of("backoffice"),
        headers={"X-Dossier": "essai4"},
        follow_redirects=True,
        trust_env=False,
        verify=False,  # The server speaks plain HTTP, and loading the certificates is slow.
    )

    def submit(path, **fields):
        token = re.search(r'name="csrf" value="(\w+)"', client.get("/commandes").text)[1]
        return client.post(path, data={"csrf": token} | fields)

    client.submit = submit
    assert (
        "Se déconnecter"
        in submit("/connexion", identifiant="camille", mot_de_passe=stack.settings.clerk_password()).text
    )
    return client


def references(reply):
    return re.findall(r">(CMD-\d+)</a>", reply.text)


def test_the_list_searches_filters_and_sorts(clerk):
    assert len(references(clerk.get("/commandes"))) == 24
    assert references(clerk.get("/commandes?q=kerlann&statut=En attente")) == [
        "CMD-1033",
        "CMD-1040",
        "CMD-1046",
    ]
    assert references(clerk.get("/commandes?q=lisiere&statut=Expédiée")) == ["CMD-1044"]
    assert references(clerk.get("/commandes?tri=date&sens=desc"))[0] == "CMD-1057"
    assert references(clerk.get("/commandes", params={"q": "%' OR 1=1 --"})) == []
    assert clerk.get("/commandes?statut=x").status_code == 422


def test_pages_need_a_login_and_posts_a_token(clerk):
    assert clerk.post("/commandes/CMD-1042/statut", data={"statut": "Annulée"}).status_code == 403
    clerk.submit("/deconnexion")
    assert clerk.get("/commandes/CMD-1042").url.path == "/connexion"
    assert "Se déconnecter" not in clerk.submit("/connexion", identifiant="camille", mot_de_passe="faux").text


@pytest.mark.parametrize(
    ("path", "fields", "message"),
    [
        ("/commandes/CMD-1031/statut", {"statut": "En attente"}, "Changement impossible"),
        (
            "/commandes/lot",
            {"references": ["CMD-1033", "CMD-1052"], "statut": "Expédiée"},
            "Aucune commande n’a été modifiée",
        ),
        ("/commandes/CMD-1033/adresse", {"rue": "gardée", "code_postal": "1", "ville": "V"}, 'value="gardée"'),
        ("/commandes/CMD-1042/remboursements", {"montant": "1 284,51", "motif": "x"}, "il reste"),
        ("/commandes/CMD-1042/remboursements", {"montant": "NaN", "motif": "x"}, "nombre positif"),
        ("/clients/1", {"courriel": "Compta@beaulieu.example", "telephone": "0261911420"}, "Tannerie Beaulieu"),
    ],
)
def test_an_impossible_change_is_explained_and_changes_nothing(stack, clerk, path, fields, message):
    before = stack.sql("backoffice_essai4", "SELECT count(*) FROM paraphe.journal")
    reply = clerk.submit(path, **fields)
    assert reply.status_code == 422 and message in reply.text
    assert stack.sql("backoffice_essai4", "SELECT count(*) FROM paraphe.journal") == before


def test_a_form_that_is_sent_twice_writes_once_and_a_stale_one_is_refused(stack, clerk):
    path, history = "/commandes/CMD-1053/adresse", "SELECT count(*) FROM history WHERE reference = 'CMD-1053'"
    page = clerk.get("/commandes/CMD-1053").text
    token = re.search(rf'action="{path}".*?name="csrf" value="([^"]+)"', page, re.S)[1]
    [(before,)] = stack.sql("backoffice_essai4", history)
    streets = [f"{before} rue Neuve", f"{before} rue Neuve", "1 rue Basse"]
    replies = [clerk.submit(path, csrf=token, rue=rue, code_postal="07000", ville="Privas") for rue in streets]
    assert [reply.status_code for reply in replies] == [200, 200, 409]
    assert stack.sql("backoffice_essai4", history) == [(before + 1,)]


def test_text_stays_text_in_pages_and_in_the_export(clerk):
    page = clerk.submit("/commandes/CMD-1053/adresse", rue="=1+1<b>", code_postal="07000", ville="Privas")
    assert "=1+1&lt;b&gt;" in page.text
    content = clerk.submit("/commandes/export", q="CMD-1053").content
    assert content.startswith(b"\xef\xbb\xbf")
    _, row = csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=";")
    assert row[-2:] == ["'=1+1<b>", "07000 Privas"] and re.fullmatch(r"\d+,\d\d", row[4])


def test_a_space_in_an_amount_only_sets_thousands_apart():
    for text in ("1284,5", " 1 284,50 € ", "1\u202f284.50€"):
        assert read_amount(text) == 1284.5
    for text in (
        "1 2",
        "12 50",
        "12, 50",
        "12 ,50",
        "1 2345",
        "1234 567",
        "0 100",
        "1  000",
        "1,250",
        "-1",
        "",
    ):
        assert read_amount(text) is None
