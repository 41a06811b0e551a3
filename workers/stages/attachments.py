"""Downloading and reading a case's attachments before it is judged. A file that cannot be read holds nothing up."""

from judgement.attachments.texts import kind_of, read_document
from judgement.attachments.verdicts import judged, with_attached
from shared.case import Case, File, FileText, Unread
from shared.desk.errors import RefusedError
from shared.errors import RunFailedError
from shared.verdict import Usage, Verdict
from workers.context import RunContext


def read_attachments(context: RunContext) -> None:
    """The latest first, and each at most once in a run."""
    judgement = context.run.judgement
    known = {each.file for each in judgement.attached}
    room = context.deps.settings.attachments.most_files
    for file in reversed(context.case.files):
        unread = _reason_not_to(context, file) or (None if room > 0 else "too_many")
        room -= unread is None
        if file not in known:
            text, cost = (FileText(file=file, unread=unread), Usage()) if unread else _read(context, file)
            judgement.note_attached(text, cost)


def judge_case(context: RunContext) -> tuple[Verdict, Usage]:
    """The verdict on the case with its attachments, and all that the run has now cost."""
    read_attachments(context)
    deps = context.deps
    return judged(deps.judge, deps.runbooks, context.case, _attached(context), context.run.usage)


def as_judged(context: RunContext) -> Case:
    return with_attached(context.case, _attached(context))


def _attached(context: RunContext) -> list[FileText]:
    """Without any that has been removed from the case since."""
    return [each for each in context.run.judgement.attached if each.file in context.case.files]


def _reason_not_to(context: RunContext, file: File) -> Unread | None:
    deps, kind = context.deps, kind_of(file)
    if kind is None:
        return "not_text"
    if kind == "picture" and not (deps.screenshots and deps.screenshots.can_afford(context.run.usage)):
        return "picture"
    return "too_large" if _is_too_large(context, file.size or 0) else None


def _is_too_large(context: RunContext, size: int) -> bool:
    return size > context.deps.settings.attachments.most_megabytes * 1e6


def _read(context: RunContext, file: File) -> tuple[FileText, Usage]:
    deps = context.deps
    try:
        download = deps.desk.download(file.id, context.order)
    except RunFailedError as error:
        context.note("unread", f"attachment {file.id}: {error}")
        is_too_large = isinstance(error, RefusedError) and error.code == "ANSWER_TOO_LARGE"
        return FileText(file=file, unread="too_large" if is_too_large else "refused"), Usage()
    if not download.is_of(file):
        return FileText(file=file, unread="not_the_file"), Usage()
    if _is_too_large(context, len(download.data)):
        return FileText(file=file, unread="too_large"), Usage()
    if deps.screenshots and kind_of(file) == "picture":
        return deps.screenshots.read(file, download.data)
    return read_document(file, download.data), Usage()
