import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../lib/api";
import { count, countryName, plural } from "../lib/format";
import { navigate } from "../lib/location";
import type { BreakdownRow } from "../lib/types";
import { useReport } from "../site/context";
import { Await } from "../ui/states";
import { hrefFiltered } from "./filters";
import { useScope } from "./scope";

type World = typeof import("./world");

/** Visitors by country. The list beside it gives the same to keyboards and screen readers. */
export function WorldMap() {
  const card = useRef<HTMLElement>(null);
  const [world, setWorld] = useState<{ data?: World; error?: ApiError }>({});
  const [hovered, setHovered] = useState<string | null>(null);
  const { params, every } = useScope();
  const report = useReport<BreakdownRow>(
    "breakdown",
    world.data ? { ...params, dimension: "country" } : null,
    every,
  );

  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        import("./world").then(
          (data) => setWorld({ data }),
          () => setWorld({ error: new ApiError("The map could not be fetched.", 0) }),
        );
      },
      { rootMargin: "300px" },
    );
    if (card.current) observer.observe(card.current);
    return () => observer.disconnect();
  }, []);

  const placed = (report.data ?? []).filter(({ value }) => value !== null);
  const visitors = new Map(placed.map((row) => [row.value, row.visitors ?? 0]));
  const most = Math.max(1, ...visitors.values());
  const filter = (code: string) =>
    navigate(hrefFiltered({ dimension: "country", operator: "is", values: [code] }));
  return (
    <section class="card panel" aria-label="Map" ref={card}>
      <header>
        <h2>Map</h2>
        <span class="muted">
          {hovered
            ? `${countryName(hovered)}: ${plural(visitors.get(hovered) ?? 0, "visitor")}`
            : report.data &&
              `${count(visitors.size)} ${visitors.size === 1 ? "country" : "countries"}`}
        </span>
      </header>
      <Await
        loaded={
          world.error
            ? { error: world.error, loading: false, reload: () => location.reload() }
            : report
        }
        height={280}
      >
        {() => (
          <svg
            class="map"
            viewBox="0 0 900 430"
            role="img"
            aria-label="Visitors by country"
            onPointerLeave={() => setHovered(null)}
          >
            {world.data?.outlines.map(({ code, path }, index) => {
              const found = visitors.get(code);
              return (
                <path
                  key={index}
                  d={path}
                  class={found ? "visited" : undefined}
                  style={found ? { "--share": `${15 + 85 * Math.sqrt(found / most)}%` } : undefined}
                  onPointerEnter={() => setHovered(code)}
                  onClick={found ? () => filter(code) : undefined}
                />
              );
            })}
          </svg>
        )}
      </Await>
    </section>
  );
}
