"""What a reader gets to see of a result, as plain text."""

import csv
import html
import io
import re

from rich.console import Console

from blobgate.report import problems_csv, render_terminal
from blobgate.result import BadCells, Band, Chart, Problem
from tests.report.made import check, run

AWKWARD = "</script><img src=x onerror=alert(1)>\"'[bold red]{{7*7}}:smile:\x1b[2J\x07\x9b\u202e\x00\r\uffff`<b>`"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e\uffff]")


def terminal(result, width=200):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(render_terminal(result))
    return console.file.getvalue()


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.partition("<body>")[2])).split())


def sheet(result):
    return list(csv.reader(io.StringIO(problems_csv(result).decode("utf-8-sig"), newline="")))


def saying(text):
    """A result with `text` wherever a sender or a rule author can put some."""
    problem = Problem(code="type", column=text, message=text, hint=text, detail=text, values=[text], lines=[2])
    chart = Chart(labels=[text], observed=[1], low=[0], high=[2])
    checks = [check(text, suite=text, description=text, notes=text, observed=text, allowed=text, chart=chart)]
    extras = {"notes": [text], "read": {"sep": text}, "cells": [BadCells(text, text, [2], [text], 1)]}
    bands = [Band(label=text, value=1, low=0, high=2)]
    return run(0, [problem], file=text, feed=text, show_values=True, checks=checks, bands=bands, **extras)
