// A line over time, with its comparison behind it. The arrow keys walk it.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import type { Format } from "../lib/format";
import { onThemeChange } from "../lib/theme";
import { createPlot, type Drawing } from "./plot";

export interface Line {
  name: string;
  values: (number | null)[];
  /** Each point's period in full, for the tooltip. */
  labels: string[];
}

interface Props {
  title: string;
  ticks: string[];
  strides?: number[];
  format: Format;
  current: Line;
  previous?: Line;
  /** Whether the last value is still growing. */
  unfinished?: boolean;
  onPick?: (index: number) => void;
  /** Controls beside the legend. */
  children?: ComponentChildren;
}

const STRIDES = [1, 2, 3, 4, 6, 8, 12, 24, 48, 96, 192, 384, 768];

function series({ ticks, current: { values }, previous, unfinished }: Props): uPlot.AlignedData {
  const last = values.findLastIndex((value) => value != null);
  const growing = unfinished && last > 0 ? last : Infinity;
  return [
    ticks.map((_, index) => index),
    previous?.values ?? ticks.map(() => null),
    values.map((value, index) => (index < growing ? value : null)),
    values.map((value, index) => (index >= growing - 1 ? value : null)),
  ];
}

export function Chart(props: Props) {
  const { title, ticks, strides = STRIDES, format, current, previous, onPick, children } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [cursor, setCursor] = useState<number | null>(null);
  const latest: Drawing = {
    ticks,
    strides,
    format,
  };
  const drawing = useRef(latest);
  drawing.current = latest;

  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    const made = (plot.current = createPlot(element, () => drawing.current, setCursor));
    const resizer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    const stop = new AbortController();
    const repaint = () => stop.signal.aborted || made.redraw(false, true);
    resizer.observe(element);
    onThemeChange(repaint, stop.signal);
    void document.fonts.ready.then(repaint);
    return () => {
      stop.abort();
      resizer.disconnect();
      made.destroy();
    };
  }, []);
  useLayoutEffect(() => plot.current?.setData(series(props)), [props]);

  const leftOf = (index: number) => plot.current?.valToPos(index, "x") ?? 0;
  const moveTo = (index: number | null) =>
    plot.current?.setCursor({ left: index === null ? -10 : leftOf(index), top: 0 });
  const pick = () => cursor !== null && onPick?.(cursor);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) moveTo(Math.min(ticks.length - 1, Math.max(0, (cursor ?? -1) + step)));
    if (event.key === "Enter") pick();
  };
  const lines = previous ? [current, previous] : [current];

  return (
    <figure class="chart">
      <figcaption>
        <span class="legend">
          {lines.map((line, index) => (
            <span key={index} class={`key line-${index}`}>
              {line.name}
            </span>
          ))}
        </span>
        {children}
      </figcaption>
      <div
        class={onPick ? "plot pickable" : "plot"}
        role="group"
        aria-label={`${title}. The arrow keys read each value.`}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onBlur={() => moveTo(null)}
        onPointerUp={(event) => event.pointerType === "mouse" && event.button === 0 && pick()}
      >
        <div class="canvas" ref={holder} />
        <div aria-live="polite">
          {cursor !== null && (
            <div
              class={cursor * 2 < ticks.length ? "tooltip" : "tooltip flipped"}
              style={{ "--left": `${leftOf(cursor) + 60}px` }}
            >
              {lines.map((line, index) => (
                <div key={index}>
                  <span class={`key line-${index}`}>{line.labels[cursor]}</span>
                  <strong>{format(line.values[cursor] ?? null)}</strong>
                </div>
              ))}
            </div>
          )}
        </div>
      </div>
    </figure>
  );
}
