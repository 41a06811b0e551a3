"""Logging in and out."""

from fastapi import APIRouter, Depends, Request, Response

from console.web.auth import SESSION
from console.web.forms import Text, check_csrf, check_origin
from console.web.rendering import ThisConsole, redirect

router = APIRouter()


@router.get("/login")
async def login_page(request: Request, console: ThisConsole, back: str = "/") -> Response:
    return console.bare_page(request, "login", back=back, problem="")


@router.post("/login", dependencies=[Depends(check_origin)])
async def log_in(request: Request, console: ThisConsole, token: Text = "", back: Text = "/") -> Response:
    if not console.auth.accepts(request, token):
        return console.bare_page(request, "login", 401, back=back, problem="That is not the operator token.")
    response = redirect(back)
    console.auth.log_in(request, response)
    return response


@router.post("/logout", dependencies=[Depends(check_origin), Depends(check_csrf)])
async def log_out() -> Response:
    response = redirect("/login")
    response.delete_cookie(SESSION)
    return response
