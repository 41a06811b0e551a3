"""Every key that the fleet keeps in Redis, with its type, its lifetime and its purpose.

The names are stored data, so they never change, even where the code has since found a plainer word. Celery's own
keys are not here: they hold only task messages, and the sweep sends a lost one again.
"""

from typing import Literal, NamedTuple

PREFIX = "kf:"
MINUTE, HOUR, DAY = 60, 3_600, 86_400
Type = Literal["string", "hash", "list", "set", "zset"]


class Lifetime(NamedTuple):
    text: str
    expires: bool | None
    """Whether Redis deletes the key by itself. None if that depends on the moment."""
    seconds: int = 0
    """Set where it is always the same."""


KEPT = Lifetime("Does not expire", expires=False)


def lasts(seconds: int) -> Lifetime:
    units = ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (1, "second"))
    count, unit = next((seconds // size, unit) for size, unit in units if seconds % size == 0)
    return Lifetime(f"{count} {unit}{'' if count == 1 else 's'}", expires=True, seconds=seconds)


def varies(text: str) -> Lifetime:
    return Lifetime(text, expires=True)


class Description(NamedTuple):
    name: str
    """With `<...>` where a family's keys differ."""
    type: Type
    lifetime: Lifetime
    purpose: str


ALL: list[Description] = []


class Key(str):
    """A key's name, which also knows how long the key lasts."""

    __slots__ = ("seconds",)
    seconds: int


class Family(NamedTuple):
    """Keys that differ only in their ending, such as one for each case."""

    prefix: str
    seconds: int

    def of(self, ending: object) -> str:
        return f"{self.prefix}{ending}"


def _key(name: str, type: Type, lifetime: Lifetime, purpose: str) -> Key:
    ALL.append(Description(name, type, lifetime, purpose))
    key = Key(name)
    key.seconds = lifetime.seconds
    return key


def _family(name: str, type: Type, lifetime: Lifetime, purpose: str) -> Family:
    ALL.append(Description(name, type, lifetime, purpose))
    return Family(name.partition("<")[0], lifetime.seconds)


# The backlog and the runs in flight.
BACKLOG = _key("kf:backlog", "zset", KEPT, "The cases that wait for a worker, by urgency.")
BACKLOG_ENTRIES = _key("kf:backlog:entries", "hash", KEPT, "The `Entry` of each case in the backlog.")
BACKLOG_TURN = _key("kf:backlog:turn", "string", KEPT, "How many cases have been admitted since the last old one.")
RUN = _family("kf:run:<case>", "hash", KEPT, "A run in flight: its `Entry`, `Run` and `Case`, and its fence.")
DUE = _key("kf:due", "zset", KEPT, "The runs in flight, by the deadline after which the sweep revives them.")
STARTING = _key("kf:starting", "set", KEPT, "The runs that have not claimed their case yet.")
BEATS = _key("kf:beats", "zset", KEPT, "The runs that hold a lease, by the deadline of their next heartbeat.")
NEWER_SINCE = _key("kf:newer", "string", lasts(15 * MINUTE), "When a worker first met a record of a later format.")

# How the fleet left each case.
CASE_STATES = _key("kf:standings", "hash", KEPT, "The `CaseState` of each pending case that the fleet has read.")
LATER = _key("kf:later", "zset", KEPT, "The cases to look at again, by when.")
WAITING_LIST = _family("kf:list:<name>", "zset", KEPT, "The cases that wait, by what they wait for, and the `failed`.")
WAIVER = _family("kf:waiver:<approval>", "string", lasts(35 * DAY), "How many comments an approver had seen.")
FIXES = _family(
    "kf:fixes:<target>", "zset", varies("As long as the gateway asks"), "The fixes lately cleared for one target."
)
REOPENED = _key("kf:reopened", "set", KEPT, "Reopened cases that the gateway has yet to hear of.")
FIX_REPORTS = _key("kf:fix_reports", "set", KEPT, "Fixes written on their case that the gateway has yet to hear of.")

# Outages that no runbook covers.
FAULT_REPORTS = _key("kf:fault_reports", "hash", lasts(DAY), "Each recent `FaultReport` that no runbook covers.")
INCIDENTS = _key("kf:incidents", "hash", lasts(7 * DAY), "The `Incident` of each group of those reports.")

# Finished runs, and what operators did. The sweep deletes a case's runs after `keep_days`.
FINISHED_RUNS = _family("kf:history:<case>", "list", KEPT, "A case's last ten `Run` records.")
FINISHED = _key("kf:finished", "zset", KEPT, "The cases with a finished run, by when it ended.")
TITLES = _key("kf:titles", "hash", KEPT, "The number of each of those cases, by its Id.")
NUMBERS = _key("kf:numbers", "hash", KEPT, "The Id of each of those cases, by its number.")
CARDS = _key("kf:cards", "hash", KEPT, "The `Card` of each case, with its text, for the console's lists and search.")
CARDS_CHANGED = _key("kf:cards:changed", "zset", KEPT, "Those cases, by when their card was last written.")
TURN = _family("kf:turn:<name>", "string", lasts(30), "An operator is acting on this case or approval.")
SENT_QUESTION = _family("kf:sent:<case>", "string", lasts(35 * DAY), "The question that an operator sent on by hand.")
TALLY = _family("kf:tally:<hour>", "hash", lasts(35 * DAY), "One hour's runs by ending, and its requests.")
SEEN = _key("kf:seen", "zset", KEPT, "The pending cases of the last 7 days, by when a listing last showed each.")
SEEN_SKETCH = _key("kf:seen_sketch", "string", KEPT, "Those as a HyperLogLog, within one transaction.")
OLD_SEEN = _family("kf:seen:<day>", "string", lasts(35 * DAY), "An earlier release's HyperLogLog of one day's cases.")
AUDIT_LOG = _key("kf:logbook", "list", KEPT, "The last 1,000 `Action` records: what operators did.")
CASE_AUDIT_LOG = _family("kf:logbook:<case>", "list", varies("`keep_days`"), "The last 50 actions on one case.")
OPERATORS = _key(
    "kf:operators", "hash", KEPT, "Each operator's `Credential`, by its digest: a copy of the gateway's, if it has one."
)
UNSIGNED = _key("kf:unsigned", "hash", KEPT, "The `Reported` decisions that the gateway has yet to sign, by key.")

# The monthly report. The scheduler deletes an entry after `report.keep_months`.
LEDGER = _family("kf:ledger:<book>", "hash", KEPT, "The `LedgerEntry` records of one kind, by case or approval.")
LEDGER_DATES = _family("kf:ledger:dates:<book>", "zset", KEPT, "The same entries, by their date.")
LEDGER_READINGS = _key("kf:ledger:readings", "hash", KEPT, "The `Reading` of each source: how far it has been read.")
LEDGER_REST = _family("kf:ledger:rest:<reader>", "string", varies("Up to 10 minutes"), "They were read lately.")

# The scheduler.
DUTY = _family("kf:duty:<name>", "string", varies("8 seconds; 30 after a failure"), "The lock on one periodic task.")
NEXT_POLL = _key("kf:poll:next", "string", KEPT, "When the next poll is due.")
LAST_POLL = _key("kf:polled", "string", KEPT, "When the last poll ended.")
WATERMARKS = _key("kf:poll:watermarks", "hash", KEPT, "The `Watermark` of each listing: how far polls have read.")
UNDATED = _key("kf:poll:undated", "string", KEPT, "Exists if the desk lists cases with no date of last change.")
FULL_SCAN = _key("kf:survey", "string", KEPT, "The `FullScan` that is under way, or the last one.")
FULL_SCAN_ASKED = _key("kf:survey:asked", "string", KEPT, "Exists while another full scan is wanted soon.")
FULL_SCAN_SEEN = _key("kf:survey:seen", "set", KEPT, "The cases that the full scan under way has met.")
ASSIGNEE_CHECKED = _family("kf:named:<name>", "string", lasts(DAY), "A case of this assignee was read today.")

# The fleet itself.
DESK = _key("kf:desk", "string", KEPT, "The URL of the desk whose work this database holds.")
CLOCK = _key("kf:clock", "hash", KEPT, "The offset between Redis's time and the fleet's.")
WORKERS = _key("kf:workers", "zset", KEPT, "Each worker and its slots, by when it counts as dead.")
MODE = _key("kf:mode", "string", lasts(30), "`shadow` or `live`, as the running scheduler has it.")
HALTS = _key("kf:halts", "hash", KEPT, "Why the fleet is stopped, if it is.")
HOLD = _key("kf:hold", "string", varies("Until the hold ends"), "The `Hold` of a whole fleet that has no gateway.")
SHORTFALL = _key("kf:shortfall", "string", KEPT, "What the credential does not let the fleet do.")
ALERTED = _family("kf:alerted:<digest>", "string", lasts(5 * MINUTE), "This alert was sent, and is not repeated.")
WRITABLE = _key("kf:writable", "string", lasts(10), "Written to find out whether Redis takes writes.")
UNREADABLE = _family(
    "kf:unreadable:<kind:name:digest>",
    "string",
    Lifetime("`keep_days`, once it is reported", expires=None),
    "A copy of a record that could not be read.",
)
UNREPORTED = _key("kf:unreported", "set", KEPT, "The unreadable records that no alert has named yet.")
SAMPLES = _key("kf:pulse:v1", "list", lasts(HOUR), "The last hour of the backlog and the requests, for charts.")
SAMPLES_TURN = _key("kf:pulse:v1:turn", "string", varies("Under 2 seconds"), "A console has just taken a sample.")

# The desk's rate limit.
BUCKET = _key("kf:bucket", "hash", KEPT, "The token bucket, and what a 429 has taught it.")
BUCKET_RANKS = _key("kf:bucket:ranks", "zset", KEPT, "The requests that wait for a token, in their order.")
BUCKET_DEADLINES = _key("kf:bucket:deadlines", "zset", KEPT, "The same requests, by when they count as gone.")
BUCKET_GRANTS = _key("kf:bucket:grants", "list", KEPT, "When the latest tokens were given.")

# What the fleet knows of the desk.
CAPABILITIES = _key("kf:capabilities", "string", lasts(10 * MINUTE), "The desk's last answer to `capabilities`.")
PREFLIGHT = _key("kf:vetted", "string", lasts(90), "The preflight check was made lately.")
PREFLIGHT_LOCK = _key("kf:vetted:asking", "string", lasts(3), "A worker is making the preflight check.")
HEALTH_IS_UP = _key("kf:health_is_up", "string", lasts(HOUR), "`health` has answered since the API was seen off.")
MISREAD = _key("kf:misread", "set", KEPT, "The cases that lacked a needed fact since one was last read well.")
JUDGED = _key("kf:judged", "string", KEPT, "When a case was last judged.")
IDENTITY = _key("kf:identity", "string", KEPT, "The technician that a case shows while the fleet holds it.")
IDENTITY_SURE = _key("kf:identity:sure", "string", lasts(DAY), "That name was confirmed lately.")
IDENTITY_LOCK = _key("kf:identity:looking", "string", lasts(3), "A run is finding out that name.")
ALIASES = _key("kf:identity:aliases", "string", KEPT, "Other ways in which a listing names the fleet.")
SUSPECTS = _key("kf:identity:suspects", "set", lasts(DAY), "Names that may be the fleet's, while that is unknown.")
TRAITS = _key("kf:traits", "hash", lasts(DAY), "A `TraitRecord` for each thing found out about the desk.")
PRIORITIES_LOCK = _key("kf:traits:priorities", "string", lasts(2 * MINUTE), "The priorities were asked for lately.")
VERSIONS = _family("kf:versions:<writes>", "zset", lasts(DAY), "How far these writes raise a case's version.")
BOILERPLATE = _key("kf:boilerplate", "set", varies("1 hour, or 30 seconds"), "Texts that are the same in every case.")
NOT_BOILERPLATE = _key("kf:boilerplate:varied", "set", lasts(30 * DAY), "Texts that only seemed to be.")
RESTORED = _key("kf:restored", "string", KEPT, "When a restore of the desk from a backup was last noticed.")
RESTORED_LOCK = _family("kf:restored:after:<time>", "string", lasts(MINUTE), "Picks the worker that announces it.")
DOUBTED = _family("kf:doubted:<digest>", "string", lasts(DAY), "This row suggested a restore, and its case was queued.")

# The gateway and the model.
GATEWAY_SILENT = _key("kf:gateway:silent", "string", varies("Seconds"), "The gateway has just failed to answer.")
GATEWAY_BOOTS = _key("kf:gateway:boots", "list", KEPT, "The last eight gateway processes that answered.")
MODEL_DOWN = _key("kf:model:v1:down", "hash", varies("a day at most"), "Why the model is down, and since when.")
MODEL_PING_LOCK = _key("kf:model:v1:pinging", "string", lasts(25), "A worker is asking whether the model is back.")
SPEND = _family("kf:spend:v1:<day>", "string", lasts(92 * DAY), "USD spent on models in one UTC day.")
SPEND_CAP_TOLD = _family("kf:spend:v1:<day>:told:<cap>", "string", lasts(DAY), "The alert about this cap was sent.")

# Learning. A new format gets new keys, so that two releases can share a Redis during an upgrade.
HISTORY_FORMAT = 1
HISTORY_CASES = _key(f"kf:closed:{HISTORY_FORMAT}:cases", "hash", KEPT, "Each `ClosedCase` read so far.")
HISTORY_DATES = _key(f"kf:closed:{HISTORY_FORMAT}:stamps", "zset", KEPT, "The same cases, by their last change.")
HISTORY_NOTES = _key(f"kf:closed:{HISTORY_FORMAT}:notes", "hash", KEPT, "How far reading and training have got.")
HISTORY_UNREAD = _key(f"kf:closed:{HISTORY_FORMAT}:unread", "hash", KEPT, "Failed attempts to read each closed case.")
REFRESH_LOCK = _key(
    "kf:closed:resting", "string", varies("`learning.refresh_minutes`"), "A refresh is under way, or has just ended."
)
LEARNED_FORMAT = 1
"""Raised whenever the features or the arrays change."""
LEARNED = _key(f"kf:learned:{LEARNED_FORMAT}:blob", "string", KEPT, "The router and the index of similar cases.")
LEARNED_DIGEST = _key(f"kf:learned:{LEARNED_FORMAT}:digest", "string", KEPT, "Their digest, which workers watch.")
FEEDBACK = _key("kf:feedback", "hash", KEPT, "The `Feedback` of each answered offer or reopened case, for 2,000 cases.")
FEEDBACK_REVISION = _key("kf:feedback:revision", "string", KEPT, "Changes with it, and workers watch it.")
