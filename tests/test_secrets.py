"""Tests which values count as secrets, and that they are masked in each of their spellings."""

import base64
import html
import json
import random
import string
from urllib.parse import quote, quote_plus

import pytest

from paraphe.service.secrets import (
    MASK,
    Masker,
    Secrets,
    secrets_in_command,
    secrets_in_environment,
    with_variable_names,
)

UUID = "0b6f6a52-7d1c-4a5e-9a37-3f1f4f0c2a11"
HEX = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"


SECRET_NAMES = (
    "pwd_user password_clear mot_de_passe_clair "
    "pwd PWD user_pwd userPwd user[pwd] user_pass newpassword password_digest password1 mot_de_passe mdp salt pin "
    "resetToken X-Api-Key otp_secret session_key"
)


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_secret_name_masks_even_a_short_value(name):
    assert Masker().mask("abc", name) == MASK


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("compass", "north"),
        ("passenger", "Ann Roy"),
        ("temps_passe", "3 heures"),
        ("token_count", "120000"),
        ("must_change_passwd", "false"),
        ("passwd_changed_on", "2026-11-04 10:30:00"),
        ("prior_authorization", "approved"),
        ("project_key", "WEBSHOP-2026-000123"),
        ("idempotency_key", UUID),
        ("owner", UUID),
        ("commit_id", HEX),
        ("picture", f"\\x{HEX}"),
        ("iban", "FR7630006000011234567890189"),
        ("note", "See getCustomerOrderHistoryById2 and CMD-2026-FR-A1-B2-000042, for $12 or $13."),
        ("url", f"https://app.test/items/{UUID}/files/report-{HEX}.pdf?sort=name"),
        ("settings", '{"key": "site_name", "tokens": "many"}'),
    ],
)
def test_ordinary_data_stays_readable(name, value):
    assert Masker().mask(value, name) == value


@pytest.mark.parametrize(
    "value",
    [
        "$2a$12$R9h/cIPz0gi.URNNX3kh2OPST9/PgBkqquzi.Ss7KIUgO2t0jWMUW",
        "$argon2id$v=19$m=65536,t=3,p=4$c29tZXNhbHQ$RdescudvJCsgt3ub+b+dWRWJTmaaJObG",
        "$6$rounds=5000$saltsalt$qFmFH.bQmmtXzyBY0s9v7Oicd2z4XSIecDzlB5KiA2/jctKu9YterLp8wwnSq.qc",
        "pbkdf2_sha256$870000$abcdefgh$kQ5n7m0Zc0xY1r/3uV0dS8pW2aL+4bT6eH9jN1oR5sE=",
        "bcrypt_sha256$$2b$12$R9h/cIPz0gi.URNNX3kh2OPST9/PgBkqquzi.Ss7KIUgO2t0jWMUW",
        JWT,
        HEX,
        "k3x9q2m7v1c8b5n4z6l0p2w9e7r3t1yu",
    ],
)
def test_a_credential_is_masked_by_its_shape_unless_the_task_asks_for_it(value):
    assert Masker().mask(f"It holds {value} now.", "note") == f"It holds {MASK} now."
    assert Masker(asked=f"Paste {value}").mask(value, "note") == value


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        ("0123456789abcdef", 32),
        (string.ascii_lowercase + string.digits, 32),
        (string.ascii_letters + string.digits, 32),
        (string.ascii_letters + string.digits + "-_", 43),
    ],
)
def test_nearly_every_random_token_is_recognised(alphabet, length):
    chance = random.Random(1)
    tokens = ["".join(chance.choices(alphabet, k=length)) for _ in range(1000)]
    assert sum(Masker().mask(token) == MASK for token in tokens) >= 970


def test_a_value_from_a_secret_column_is_masked_in_each_spelling():
    secret = 'café "au" <lait>/&?'
    masker = Masker()
    masker.learn_row("users", {"pwd": secret})
    for spelling in (secret, quote(secret, safe=""), quote_plus(secret), html.escape(secret)):
        assert masker.mask(f"a {spelling} b") == f"a {MASK} b"
    assert json.loads(masker.mask(json.dumps({"note": secret}))) == {"note": MASK}
    for user in ("a", "ab", "abc"):
        encoded = base64.b64encode(f"{user}:{secret}".encode()).decode()
        assert len(masker.mask(encoded).replace(MASK, "")) < 12


def test_a_secret_that_json_or_a_url_names_is_masked_there_and_elsewhere():
    text = '{"smtp": {"pwd": "open sesame", "pin": "4821"}, "to": "ftp://ann:hunter22@host/?next=/a?token=ab%2Fcdef"}'
    masker = Masker()
    masker.learn("settings", text)
    assert masker.mask(text) == (
        '{"smtp": {"pwd": "*", "pin": "*"}, "to": "ftp://ann:*@host/?next=/a?token=*"}'.replace("*", MASK)
    )
    assert masker.mask("open sesame, hunter22, ab/cdef") == f"{MASK}, {MASK}, {MASK}"


def test_a_vague_column_takes_its_meaning_from_its_table_or_its_row():
    mask_row = Masker().mask_row
    assert mask_row("tokens", {"id": "1234", "value": "short"}) == {"id": "1234", "value": f"{MASK}¹"}
    assert mask_row("settings", {"name": "smtp_password", "value": "other"})["value"] == f"{MASK}²"
    assert mask_row("settings", {"name": "title", "value": "Shop"})["value"] == "Shop"
    assert mask_row("sessions", {"id": HEX}) == {"id": f"{MASK}³"}
    assert mask_row("articles", {"id": HEX}) == {"id": HEX}


def test_a_known_salt_does_not_leave_the_rest_of_its_hash_readable():
    assert Masker([HEX[8:20]]).mask(HEX) == MASK


def test_many_secrets_are_all_found():
    secrets = [f"word-{n:05}" for n in range(2000)]
    assert Masker(secrets).mask(" ".join(secrets[::100])) == " ".join([MASK] * 20)


def test_an_environment_and_a_command_give_their_keys_and_no_path(tmp_path):
    environment = {
        "MY_KEY": "one-key",
        "DB_PWD": "two",
        "PWD": str(tmp_path),
        "https_proxy": "http://u:three@proxy",
    }
    assert secrets_in_environment(environment | {"USER": "somebody"}) == {"one-key", "two", "three"}
    assert secrets_in_command("A_TOKEN=one bot --quiet --api-key 'two words' --model small") == {
        "one",
        "two words",
    }


def test_a_variable_is_written_by_its_name():
    assert with_variable_names("${A} hunter22 abc", {"P": "hunter22", "SHORT": "abc"}) == "$${A} ${P} abc"


@pytest.mark.parametrize("name", ["pwd", "pin", "salt", "user[pass]", "session_key", "token_value"])
def test_the_gate_exempts_no_field_for_a_name_that_only_reports_mask(name):
    assert Masker().mask("abcdef", name) == MASK
    assert not Secrets([]).is_declared(name) and not Secrets([]).is_secret(name)


@pytest.mark.parametrize(
    "environment",
    [{"API_KEY_PROD": "sk-a1b2c3"}, {"API_KEY": "sk-a1b2c3\r"}, {"API_KEYS": "sk-zzzzzz,sk-a1b2c3"}],
)
def test_a_key_is_found_however_its_variable_is_named_or_written(environment):
    assert Masker(secrets_in_environment(environment)).mask("It is sk-a1b2c3.") == f"It is {MASK}."
