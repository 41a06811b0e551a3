"""Text as search terms. The steps are the same for Spanish and English, since one ticket often mixes them."""

from shared.text.normalize import stem, words

_FILLER = """
a ahora al algo alguien alguna alguno ante antes aqui asi atentamente aun ayer ayuda ayudar ayudarme bien buen buena
buenas buenos cada como con cordial cordiales cual cuando de debo del desde dia dias donde el ella ellos en entre era es
esa ese eso esta estan estar estas este estimado estimados esto estos estoy favor fue gracias gustaria ha hace hacer
hago han hasta hay he hola hoy la las le les lo los mas me mi mil mis mucha muchas mucho muy nada necesito ni no nos
nuestra nuestro o para pero podria podrian por porque pueda puede pueden puedo que queria quien quiero quisiera saber
saludos se ser si sin sobre son soy su sus tambien tardes te tengo tiene todo todos tu tus un una uno unos usted y ya yo
about after again all also am an and any anyone are as at be been best but by can cannot could dear did do does doesn
don for from get good got had has have hello help her hi his how i if in into is it its just kind know like morning my
need not of on or our please regards she should since so some thank thanks that the their them then there these they
this to today too up us very want was we were what when where which who why will with would you your
"""
FILLER = frozenset(_FILLER.split())

# The help desk's everyday words, so that a question in one language finds an article in the other.
_SAME = """
password contrasena clave, printer impresora imprimir impresion, email correo mail, mailbox buzon, account cuenta,
phone telefono celular movil mobile smartphone, computer computador computadora ordenador pc, laptop portatil,
network red, wifi wireless inalambrica, folder carpeta, file archivo fichero, user usuario, screen pantalla monitor,
keyboard teclado, mouse raton, browser navegador, server servidor, disk disco, backup respaldo, signature firma,
calendar calendario, meeting reunion, permission permiso, access acceso acceder, license licence licencia,
install instalar, configure configurar setup, connect conectar conexion, update actualizar, reset restablecer,
restart reiniciar reboot, change cambiar, forgot forgotten olvidar, locked bloquear blocked, share compartir,
slow lento, expired caducar vencer expirar, scan escanear escaneo escaner, delete borrar eliminar, send enviar,
recover recuperar restore restaurar, guest invitado visitante visitor, remote remoto, camera camara, full lleno
"""


_SYNONYMS = {stem(word): stem(same.split()[0]) for same in _SAME.split(",") for word in same.split()}


def term(word: str) -> str:
    root = stem(word)
    return _SYNONYMS.get(root, root)


def meaningful(said: list[str]) -> list[str]:
    """The words that carry meaning, each reduced to one form."""
    return [term(word) for word in said if len(word) > 1 and word not in FILLER]


def terms(text: str) -> list[str]:
    return meaningful(words(text))


OF_ANY_CASE = frozenset(
    terms(
        "ticket case caso id support soporte request solicitud issue problem problema incident incidente urgent urgente"
        " new nuevo received recibido forwarded reenviado re rv fw fwd"
    )
)
"""Two cases are not alike for sharing these."""
