"""The switch between languages. It needs no login, so that the login page has it too."""

from fastapi import APIRouter, HTTPException, Response

from console.web.rendering import LANGUAGE_COOKIE, redirect
from console.words import LANGUAGES

YEAR_SECONDS = 365 * 86_400
router = APIRouter()


@router.get("/language/{code}")
async def choose(code: str, back: str = "/") -> Response:
    if code not in LANGUAGES:
        raise HTTPException(404, f"The console speaks {', '.join(LANGUAGES)}.")
    response = redirect(back)
    response.set_cookie(LANGUAGE_COOKIE, code, max_age=YEAR_SECONDS, httponly=True, samesite="lax")
    return response
