"""Passwords on the command lines that people paste."""

import re
from collections.abc import Iterator

from shared.text.redaction.words import GOES_ON, Span

_QUOTED = r""""[^"\n]{0,200}+"|'[^'\n]{0,200}+'|“[^”\n]{0,200}+”"""
_ARGUMENT = rf"(?:{_QUOTED}|[^\s/-]\S{{0,200}}+)"
# Not the next option, a variable, or the `*` that asks for a prompt.
_SECRET = rf"(?P<secret>{_QUOTED}|(?![-/(|]|\*(?!\S)|\$[A-Za-z_]+(?!\S))\S++)"
_LATER = r"(?:\\\r?\n|[^\n]){0,300}?(?<=\s)"
"""Further along the same command."""

# A short option means a password only to these programs: `-p` is a port to most.
_OPTIONS = {
    r"mysql\w{0,6}|mariadb(?:-\w+)?|7za?|unrar|rar": r"(?-i:-p)",
    r"sshpass|mongo\w{0,7}|useradd|usermod|psexec(?:64)?|(?:docker|podman|az|oc|helm registry) login": r"(?-i:-p) ?",
    r"ldap(?:search|add|modify|delete|passwd|whoami|compare|modrdn)": r"(?-i:-w) ?",
    r"ldappasswd|slappasswd": r"(?-i:-[as]) ",
    r"sqlcmd|osql|isql|bcp|ipmitool|zip|unzip|mosquitto_[ps]ub": r"(?-i:-P) ?",
    r"redis-cli": r"(?:-a|--pass) ",
    r"plink|pscp|putty|psftp": r"-pw ",
    r"snmp(?:walk|get|set|bulkwalk)": r"(?-i:-[cAX]) ",
    r"schtasks|wmic|xfreerdp|taskkill|tasklist|systeminfo": r"/r?p[: ]",
    r"openssl": r"(?:-k |pass:)",
    r"netsh": r"key(?:material)?=(?!clear\b)",
    r"manage-bde": r"-(?:rp|recoverypassword) ",
    r"smbclient|rpcclient|smbcacls|net (?:ads|rpc)|samba-tool": r"(?:-U ?|--user=)[^\s%]{1,100}+%",
    r"curl": r"(?:-[uU] ?|--(?:proxy-)?user[ =])[^\s:'\"]{1,100}+:",
}
_COMMANDS = [
    *(rf"\b(?:{programs})(?:\.exe)?(?= ){_LATER}{option}{_SECRET}" for programs, option in _OPTIONS.items()),
    # Options that say what they are, whatever the program.
    rf"(?<!\S)--?(?:[a-z]{{1,12}}-?){{0,2}}?"
    rf"(?:password|passwd|passphrase|pwd|storepass|keypass|secret|token)[ =:]{_SECRET}",
    rf"(?<!\S)(?:--pass[ =]|/(?:pass|password|passwordd|pwd):){_SECRET}",
    r"(?: -u| --user) [^\s:'\"]{1,100}+:(?P<secret>\S++)",
    r"(?: -u| --user) (?P<q>['\"])[^\s:]{1,100}+:(?P<secret>[^\n]{1,200}?)(?P=q)",
    rf"/u(?:ser)?:\S{{1,100}}+ {_SECRET}",
    # Where its place shows it.
    rf"\bnet1?(?:\.exe)? ++user ++(?P<account>{_ARGUMENT}) ++(?:/\w++ ++){{0,3}}{_SECRET}",
    rf"\bnet(?:\.exe)? use (?:\S{{1,2}} )?\"?\\\\\S{{1,200}}+ {_SECRET}(?= /)",
    rf"\bConvertTo-SecureString(?: -(?:String|AsPlainText|Force)){{0,3}}+ {_SECRET}",
    rf"(?P<secret>{_QUOTED}) ?\| ?ConvertTo-SecureString",
    rf"(?:\.SetPassword\(|NetworkCredential\([^,\n]{{1,100}}+, ?)(?P<secret>{_QUOTED})",
    rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} {_ARGUMENT} {_ARGUMENT} {_SECRET}",
    rf"\b(?:samba-tool user (?:create|add)|rabbitmqctl (?:add_user|change_password)) {_ARGUMENT} {_SECRET}",
    r"\bdscl \S{1,100}+ -passwd \S{1,100}+ (?P<secret>[^\n]++)",
    r"\b(?:sqlplus|expdp|impdp) (?:-\w+ )?\w{1,60}+/(?P<secret>[^\s@]++)",
    rf"\b(?:identified (?:with \w{{1,40}} )?by|(?:with|encrypted) password(?= ')|wpa_passphrase {_ARGUMENT})"
    rf" (?P<secret>{_QUOTED}|\S{{1,100}}(?=;)|(?=\S{{0,40}}\d)\S++)",
    rf"\b(?:enable|username \S{{1,60}}+(?: privilege \d+)?) (?:secret|password) \d {_SECRET}",
    # Fed to a program that asks for one.
    r"\b(?:echo|printf) (?:-\w{1,2} )?(?P<secret>[^|\n]{1,300}?) ?\| ?(?:sudo )?"
    r"(?:(?:ch|smb)?passwd|kinit|cryptsetup|(?<=sudo )-S|[^|\n]{0,200}--password-stdin)\b",
    rf"\b(?:ch)?passwd\b[^\n<]{{0,60}}+<<< ?{_SECRET}",
    r"\bchpasswd\b[^\n]{0,60}+\n(?P<secret>(?:[\w.-]{1,60}+:[^\n]++\n?)++)",
]
_PATTERNS = [re.compile(pattern, re.IGNORECASE) for pattern in _COMMANDS]


def find(text: str) -> Iterator[Span]:
    for pattern in _PATTERNS:
        for found in pattern.finditer(text):
            # "El comando net user no funciona" only speaks of one.
            words = (found.groupdict().get("account") or "", found["secret"])
            if not any(GOES_ON.fullmatch(word.lower()) for word in words):
                yield found.span("secret")
