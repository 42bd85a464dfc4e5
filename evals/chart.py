#!/usr/bin/env python3
"""Draw one set: `evals/run-baselines.py heldout --deep --json | evals/chart.py heldout > FILE.svg`"""

import json
import sys

LABELS = {
    "rg-phrase": "rg, one string",
    "qmd-search": "qmd search",
    "rg-words": "rg, word by word",
    "kb": "kb",
    "kb-meaning": "kb, meaning on",
    "kb-deep": "kb --deep",
}
LEFT, SCALE, ROW, TOP = 130, 4.4, 34, 48


def bars(number: int, row: dict) -> str:
    y, scores = TOP + number * ROW, row["scores"]
    top5, top1 = (100 * scores[key]["value"] for key in ("top5", "top1"))
    low, high = (LEFT + 100 * SCALE * scores["top5"][end] for end in ("low", "high"))
    dark, light = ("#1d4f91", "#9dbfe8") if row["method"].startswith("kb") else ("#5c5c5c", "#c4c4c4")
    return (
        f'<text x="{LEFT - 10}" y="{y + 16}" text-anchor="end">{LABELS[row["method"]]}</text>'
        f'<rect x="{LEFT}" y="{y}" width="{top5 * SCALE:.1f}" height="22" fill="{light}"/>'
        f'<rect x="{LEFT}" y="{y}" width="{top1 * SCALE:.1f}" height="22" fill="{dark}"/>'
        f'<path d="M{low:.1f} {y + 11}H{high:.1f}" stroke="#000"/>'
        f'<text x="{high + 8:.1f}" y="{y + 16}">{top5:.1f} / {top1:.1f}</text>'
    )


def main() -> None:
    rows = [row for row in json.load(sys.stdin)["sets"][sys.argv[1]] if row["scores"]]
    rows.sort(key=lambda row: -row["scores"]["top5"]["value"])
    title = "Right page in the top 5 (light, with its 95% interval) and first (dark), in percent"
    size = f'width="660" height="{TOP + ROW * len(rows) + 6}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">')
    print(f'<rect {size} fill="#fff"/><text x="14" y="26">{title}</text>')
    print(*(bars(number, row) for number, row in enumerate(rows)), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
