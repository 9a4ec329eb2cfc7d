"""A result as a notebook shows it."""

from jinja2 import Environment

from topospectra.results.cells import format_cell, select_preview_columns
from topospectra.results.result import Result, list_findings

# Without the two classes, Jupyter sets what lies between dollar signs as mathematics.
_TEMPLATE = """<div class="tex2jax_ignore mathjax_ignore">
{% if assumptions %}<div style="border-left: 4px solid #c77700; padding-left: .8em">
<strong>Assumptions</strong>
<ul>{% for sentence in assumptions %}<li>{{ sentence }}</li>{% endfor %}</ul></div>{% endif %}
{% for paragraph in findings %}<p>{{ paragraph }}</p>{% endfor %}
{% for name, count, head in tables %}<details{{ " open" if loop.first }}>
<summary><code>{{ name }}</code>, {{ cell("", count) }} rows</summary>
<table><tr>{% for column in head.column_names %}<th>{{ column }}</th>{% endfor %}</tr>
{% for row in head.to_pylist() %}
<tr>{% for column, value in row.items() %}<td>{{ cell(column, value) }}</td>{% endfor %}</tr>
{% endfor %}</table></details>{% endfor %}</div>"""


def as_html(result: Result) -> str:
    tables = [
        (name, len(table), select_preview_columns(result.head(name), result.run))
        for name, table in result.tables.items()
    ]
    template = Environment(autoescape=True).from_string(_TEMPLATE)
    return template.render(
        assumptions=result.assumptions,
        findings=list_findings(result),
        tables=tables,
        cell=format_cell,
    )
