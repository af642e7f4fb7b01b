"""Configures the shop for a local demonstration. PARAPHE_SLOT_DATABASE is the URL of its database."""

import os

from psycopg.conninfo import conninfo_to_dict

SECRET_KEY = os.environ["SHOP_PASSWORD"]
DEBUG = True
ALLOWED_HOSTS = ["127.0.0.1", "localhost", os.environ.get("SHOP_ALLOWED_HOST", "host.docker.internal")]
ROOT_URLCONF = "shop.urls"
STATIC_URL = "static/"
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
_ADDRESS = conninfo_to_dict(os.environ["PARAPHE_SLOT_DATABASE"])
DATABASES = {
    "default": {"ENGINE": "django.db.backends.postgresql", "NAME": _ADDRESS.pop("dbname"), "OPTIONS": _ADDRESS}
}
INSTALLED_APPS = [
    *(
        f"django.contrib.{name}"
        for name in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
    ),
    "shop",
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
