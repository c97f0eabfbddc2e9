// The uPlot canvas behind a chart. Points stand at their index, so no time zone can move them.
import uPlot from "uplot";
import { compact, count, duration, type Format } from "../lib/format";

export interface Drawing {
  ticks: string[];
  /** How many points may lie between two labelled ones. */
  strides: number[];
  format: Format;
}

const FONT = "12px Inter, system-ui, sans-serif";
const multiples = (steps: number[], from: number, to: number): number[] =>
  Array.from({ length: to - from }, (_, power) =>
    steps.map((step) => step * 10 ** (from + power)),
  ).flat();

function gridSteps(format: Format): number[] {
  if (format === duration) return [1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 10_800, 21_600];
  return multiples([1, 2, 5], format === count ? 0 : -2, 13);
}

/** Series: the comparison, the finished periods, and the stroke to the period under way. */
export function createPlot(
  holder: HTMLElement,
  drawing: () => Drawing,
  onCursor: (index: number | null) => void,
): uPlot {
  // A canvas knows no CSS variables, so the holder's own colours carry the theme.
  const style = getComputedStyle(holder);
  const accent = () => style.caretColor;
  const muted = () => style.color;
  const rule = () => style.outlineColor;
  const wash = ({ ctx, bbox }: uPlot) => {
    const gradient = ctx.createLinearGradient(0, 0, 0, bbox.top + bbox.height || 1);
    gradient.addColorStop(0, accent().replace("rgb(", "rgba(").replace(")", ", 0.22)"));
    gradient.addColorStop(1, accent().replace("rgb(", "rgba(").replace(")", ", 0.01)"));
    return gradient;
  };
  const lonePoints = { show: (plot: uPlot) => plot.data[0].length === 1, size: 7, fill: accent };
  const axis = { font: FONT, stroke: muted, ticks: { show: false } };

  return new uPlot(
    {
      width: holder.clientWidth,
      height: holder.clientHeight,
      padding: [12, 32, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { size: 8 } },
      scales: {
        x: { time: false, range: (_, min, max) => (min === max ? [-0.5, 0.5] : [min, max]) },
        y: { range: (_, __, max) => [0, max ? max * 1.08 : 1] },
      },
      axes: [
        {
          ...axis,
          size: 32,
          gap: 8,
          space: 76,
          grid: { show: false },
          incrs: () => drawing().strides,
          values: (_, splits) => splits.map((index) => drawing().ticks[index] ?? ""),
        },
        {
          ...axis,
          size: 60,
          gap: 8,
          space: 44,
          grid: { stroke: rule, width: 1 },
          incrs: () => gridSteps(drawing().format),
          values: (_, splits) =>
            splits.map(drawing().format === count ? compact : drawing().format),
        },
      ],
      series: [
        {},
        { stroke: () => style.textDecorationColor, width: 1.5, points: { show: false } },
        { stroke: accent, fill: wash, width: 2, points: lonePoints },
        { stroke: accent, fill: wash, width: 2, dash: [3, 4], points: { show: false } },
      ],
      hooks: { setCursor: [(plot) => onCursor(plot.cursor.idx ?? null)] },
    },
    [[], [], [], []],
    holder,
  );
}
