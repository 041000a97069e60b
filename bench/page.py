"""`make figures`: redraws the chart and the tables of docs/figures.md from results.json."""

import re
import sys

from bench import CHECKOUT, chart, results
from bench.tables import TABLES

PAGE = CHECKOUT / "docs" / "figures.md"
CHART = CHECKOUT / "docs" / "images" / "cost.svg"
_MARKED = re.compile(r"<!-- table: (\w+) -->.*?<!-- end -->", re.DOTALL)


def filled(page: str, found: results.Results) -> str:
    """The page with fresh tables between its marks, and all else as it was."""
    return _MARKED.sub(
        lambda mark: f"<!-- table: {mark[1]} -->\n\n{TABLES[mark[1]](found)}\n\n<!-- end -->", page
    )


def main() -> None:
    found = results.load()
    try:
        page, picture = filled(PAGE.read_text("utf-8"), found), chart.draw(found["usd_per_million"])
    except KeyError as missing:
        sys.exit(f"{results.PATH} has no {missing}. Run `make bench` first.")
    PAGE.write_text(page, "utf-8")
    CHART.write_text(picture, "utf-8")


if __name__ == "__main__":
    main()
