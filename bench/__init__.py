"""Measures cost and speed. The method and the current figures are in docs/figures.md."""

from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
