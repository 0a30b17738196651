"""A report as one HTML page that loads nothing."""

from collections.abc import Iterable
from html import escape

from keyvalidation.reports.blocks import Block, TextTable, drawn, html_table

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; background: Canvas; }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #8885; text-align: start; }
small { white-space: nowrap; }
img { max-width: 100%; max-height: 36rem; margin: .3rem .5rem .3rem 0; vertical-align: top;
  border: 1px solid #8885; background: white; }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def html_blocks(blocks: Iterable[Block]) -> list[str]:
    return [
        (f"<h2>{escape(block.title)}</h2>" if block.title else "") + html_table(block)
        if isinstance(block, TextTable)
        else f"<p>{escape(block)}</p>"
        for block in drawn(blocks)
    ]


def html_page(title: str, body: Iterable[str], style: str = "") -> bytes:
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
    head += f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    head += '<meta name="viewport" content="width=device-width, initial-scale=1">'
    top = f"<style>{_STYLE}{style}</style><main><h1>{escape(title)}</h1>"
    return "\n".join([head, top, *body, "</main>"]).encode()
