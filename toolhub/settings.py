"""Django's settings, derived from the few `TOOLHUB_` variables in the environment or in `.env`."""

import os
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from toolhub.builtin.workspace import home_folder
from toolhub.core import limits
from toolhub.core.errors import SetupFailedError
from toolhub.core.values.addresses import GOOGLE, is_private_channel, is_web_address
from toolhub.store.home import DATABASE_FILE, DEMO_FILE, generated_secret, load_env_file, prepare_home

load_env_file()

TOOLHUB_HOME = home_folder()
TOOLHUB_URL = os.environ.get("TOOLHUB_URL", "").rstrip("/")
prepare_home(TOOLHUB_HOME)
# Built-in tools and worker processes must find the same folder, whatever the working directory becomes.
os.environ["TOOLHUB_HOME"] = str(TOOLHUB_HOME)

SECRET_KEY = os.environ.get("TOOLHUB_SECRET_KEY") or generated_secret(TOOLHUB_HOME)
DEBUG = False
IS_DEMO = (TOOLHUB_HOME / DEMO_FILE).exists()

_retention = os.environ.get("TOOLHUB_RETENTION_DAYS") or "30"
if not (_retention.isdecimal() and int(_retention) <= 36_500):
    raise SetupFailedError(
        f"TOOLHUB_RETENTION_DAYS must be a number of days, or 0 for ever, not {_retention!r}."
    )
TOOLHUB_RETENTION_DAYS = int(_retention)


def _database(url: str) -> dict[str, Any]:
    scheme = urlsplit(url).scheme
    if scheme in ("postgres", "postgresql"):
        if not find_spec("psycopg_pool"):
            raise SetupFailedError("PostgreSQL needs its driver: install Toolhub with the `postgres` extra.")
        database: dict[str, Any] = environ.Env.db_url_config(url)
        defaults = {
            "connect_timeout": 5,
            "tcp_user_timeout": 10_000,
            "pool": {"min_size": 1, "max_size": 24, "timeout": 5},
        }
        return database | {
            "ENGINE": "toolhub.store.postgresql",
            "CONN_HEALTH_CHECKS": True,
            "DISABLE_SERVER_SIDE_CURSORS": True,  # they outlive their transaction, which a pooler forbids
            "OPTIONS": defaults | database.get("OPTIONS", {}),
        }
    if url and scheme != "sqlite":
        raise SetupFailedError("TOOLHUB_DATABASE_URL must start with postgresql:// or sqlite://.")
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": environ.Env.db_url_config(url)["NAME"] if url else str(TOOLHUB_HOME / DATABASE_FILE),
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 15,
            # Without a limit, the log would keep for ever the room that its largest batch took.
            "init_command": "PRAGMA synchronous=FULL; PRAGMA secure_delete=FAST; "
            f"PRAGMA journal_size_limit={6 * limits.MIB}",
        },
    }


DATABASES = {"default": _database(os.environ.get("TOOLHUB_DATABASE_URL", ""))}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"


if TOOLHUB_URL and (not is_web_address(TOOLHUB_URL) or urlsplit(TOOLHUB_URL).path):
    raise SetupFailedError(f"TOOLHUB_URL must look like https://tools.example.com, not {TOOLHUB_URL!r}.")
_public = urlsplit(TOOLHUB_URL)
_https = _public.scheme == "https"

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
CSRF_TRUSTED_ORIGINS = [TOOLHUB_URL] if TOOLHUB_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_SECONDS = 31_536_000 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

_oidc = {
    name: os.environ.get(name, "").strip()
    for name in ("TOOLHUB_OIDC_ISSUER", "TOOLHUB_OIDC_CLIENT_ID", "TOOLHUB_OIDC_CLIENT_SECRET")
}
TOOLHUB_OIDC_ISSUER, TOOLHUB_OIDC_CLIENT_ID, TOOLHUB_OIDC_CLIENT_SECRET = _oidc.values()
if any(_oidc.values()) and (_unset := [name for name, value in _oidc.items() if not value]):
    raise SetupFailedError(f"Single sign-on also needs {' and '.join(_unset)}. Set all three, or none.")
if TOOLHUB_OIDC_ISSUER and (
    not is_private_channel(TOOLHUB_OIDC_ISSUER)
    or "@" in urlsplit(TOOLHUB_OIDC_ISSUER).netloc
    or any(part in TOOLHUB_OIDC_ISSUER for part in ("?", "#", "/.well-known/"))
):
    raise SetupFailedError(
        "TOOLHUB_OIDC_ISSUER must look like https://login.example.com/realms/acme, with no password, "
        "query or /.well-known/ part. Only localhost may use http."
    )
# Google sends no groups, but it names the account's company.
_claim = "hd" if TOOLHUB_OIDC_ISSUER.rstrip("/") == GOOGLE else "groups"
TOOLHUB_OIDC_GROUPS_CLAIM = os.environ.get("TOOLHUB_OIDC_GROUPS_CLAIM", "").strip() or _claim

INSTALLED_APPS = [
    "toolhub.web",
    "toolhub.store",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
CSRF_FAILURE_VIEW = "toolhub.web.failures.stale_form"
AXES_VERBOSE = False
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
# By name and address together: behind a proxy, one person's typos must not lock out the whole team.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_CALLABLE = "toolhub.web.views.login.locked_out"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "object-src": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}
ROOT_URLCONF = "toolhub.urls"

# A wheel carries the dashboard inside the package; a checkout has it beside the package.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "toolhub.web.navigation.shell",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "toolhub.web.templatetags.formats",
                "toolhub.web.templatetags.ui",
            ],
        },
    }
]

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"
# The command line configures logging; a script's own logging is left as it is.
LOGGING_CONFIG = None
