#!/usr/bin/env python3
"""Draws a benchmark's ratios as SVG: chart.py build/bench.json > docs/performance.svg"""

import json
import math
import sys
from pathlib import Path

LEFT, DECADE, ROW, LOWEST, DECADES = 190, 110, 22, 0.005, 4.8


def place(ratio: float) -> float:
    return round(LEFT + DECADE * math.log10(ratio / LOWEST), 1)


def main() -> None:
    results = json.loads(Path(sys.argv[1]).read_text())
    bottom = ROW * (len(results["ratios"]) + 2)
    width = LEFT + DECADE * DECADES + 40
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom + ROW}" font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="8" y="{ROW}">Times as fast as the baseline. Dot: the median, hollow if it misses. Line: the spread. Bar: the target.</text>')
    for tick in (0.01, 0.1, 1, 10, 100):
        print(f'<path d="M{place(tick)} {ROW + 10}V{bottom - 4}" stroke="{"#888" if tick == 1 else "#ddd"}"/>')
        print(f'<text x="{place(tick)}" y="{bottom + 12}" text-anchor="middle">{tick}</text>')
    for row, (key, ratio) in enumerate(results["ratios"].items(), 2):
        y, spread, target = ROW * row + 4, results["spreads"][key], results["targets"][key]
        colour, fill = ("#0b6bcb", "#0b6bcb") if ratio >= target else ("#c2410c", "white")
        print(f'<text x="8" y="{y + 4}">{key}</text>')
        print(f'<path d="M{place(target)} {y - 7}v14" stroke="black" stroke-width="2"/>')
        print(f'<path d="M{place(spread["least"])} {y}H{place(spread["most"])}" stroke="{colour}" stroke-width="2"/>')
        print(f'<circle cx="{place(ratio)}" cy="{y}" r="4" stroke="{colour}" stroke-width="2" fill="{fill}"/>')
    print("</svg>")


if __name__ == "__main__":
    main()
