"""The job that writes a page's Excel workbook, when somebody first asks for it."""

from pathlib import Path
from typing import Any

from offblock.report.workbook_draft import WorkbookDraft
from offblock.web.workbench.tasks import Task
from offblock.web.workbench.workspace import WORKBOOK, WORKBOOK_DRAFT


def run(task: Task, page_folder: str) -> dict[str, Any]:
    """`page_folder` is that of the job that made the page, and left the workbook's draft beside it."""
    WorkbookDraft.load(Path(page_folder, WORKBOOK_DRAFT)).write(task.folder / WORKBOOK)
    return {}
