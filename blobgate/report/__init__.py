"""A Result for people: pages, terminal text, the bad cells as CSV, JUnit XML. Nothing here does I/O."""

from blobgate.report.cells import problems_csv
from blobgate.report.junit import junit_xml
from blobgate.report.site.archive import site_zip
from blobgate.report.site.pages import private_report, run_page
from blobgate.report.terminal import render_terminal

__all__ = ["junit_xml", "private_report", "problems_csv", "render_terminal", "run_page", "site_zip"]
