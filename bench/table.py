"""Markdown tables of figures, each beside its target."""

from dataclasses import dataclass


def figure(value: object) -> str:
    """Three significant digits, or all those before the point."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 99.5 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@dataclass(frozen=True)
class Goal:
    measured: str
    target: str
    met: bool


def at_least(value: float, target: float, unit: str = "x") -> Goal:
    return Goal(f"{figure(value)}{unit}", f"≥ {figure(target)}{unit}", value >= target)


def at_most(value: float, target: float, unit: str = "x") -> Goal:
    return Goal(f"{figure(value)}{unit}", f"≤ {figure(target)}{unit}", value <= target)


class Table:
    """The named columns, followed by a result, its target, and whether that was met."""

    def __init__(self, title: str, *columns: str, note: str = "") -> None:
        self.title = title
        self.note = note
        self.columns = columns
        self.rows: list[tuple[list[str], Goal | None]] = []

    def add(self, *cells: object, goal: Goal | None = None) -> None:
        padding = [""] * (len(self.columns) - len(cells))
        self.rows.append(([*map(figure, cells), *padding], goal))

    def missed(self) -> list[str]:
        return [
            f"{self.title}: {cells[0]}: {goal.measured}, target {goal.target}"
            for cells, goal in self.rows
            if goal and not goal.met
        ]

    def __str__(self) -> str:
        lines = [[*self.columns, "Result", "Target", "Verdict"]]
        for cells, goal in self.rows:
            verdict = [goal.measured, goal.target, "met" if goal.met else "MISSED"] if goal else []
            lines.append(cells + (verdict or [""] * 3))
        if not any(goal for _, goal in self.rows):
            lines = [line[:-3] for line in lines]
        widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        grid = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
        return "\n\n".join(filter(None, [f"### {self.title}", grid, self.note])) + "\n"
