"""Django OAuth Toolkit as an OpenID Connect provider: `provider_server.py PORT RETURN_URL`.

It demands the client's secret and PKCE. Only its login is the tests' own: a request says who is at the keyboard.
"""

import json
import sys
from wsgiref.simple_server import make_server

import django
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.conf import settings

port, return_url = sys.argv[1:]
key = rsa.generate_private_key(65537, 2048).private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
settings.configure(
    SECRET_KEY="tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF="__main__",
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth", "oauth2_provider"],
    MIGRATION_MODULES=dict.fromkeys(["contenttypes", "auth", "oauth2_provider"]),
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    MIDDLEWARE=["__main__.log_in"],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RSA_PRIVATE_KEY": key.decode(),
        "PKCE_REQUIRED": True,
        "SCOPES": dict.fromkeys(["openid", "profile", "email"], ""),
        "OAUTH2_VALIDATOR_CLASS": "__main__.Claims",
    },
)
django.setup()

# ruff: noqa: E402 (Django's models can be imported only after its set-up.)
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.urls import include, path
from oauth2_provider.models import Application
from oauth2_provider.oauth2_validators import OAuth2Validator

claims_by_user = {}


class Claims(OAuth2Validator):
    oidc_claim_scope = None

    def get_additional_claims(self, request):
        return claims_by_user[request.user.username]


def log_in(proceed):
    def middleware(request):
        if name := request.headers.get("Person"):
            request.user, _ = User.objects.get_or_create(username=name, defaults={"last_login": "2020-01-01 00:00Z"})
            claims_by_user[name] = json.loads(request.headers["Claims"])
        return proceed(request)

    return middleware


urlpatterns = [path("", include("oauth2_provider.urls"))]
call_command("migrate", run_syncdb=True, verbosity=0)
for client in ("console", "another"):
    Application.objects.create(
        client_id=client,
        client_secret=f"{client}-secret",
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris=return_url,
        skip_authorization=True,
    )
make_server("127.0.0.1", int(port), get_wsgi_application()).serve_forever()
