// All state that is worth a link lives in the URL. This reads and changes it.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Params } from "./api";

export function navigate(href: string, { replace = false } = {}): void {
  const from = location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", href);
  if (location.pathname !== from) scrollTo(0, 0);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Renders again whenever the URL changes. Only the root needs it. */
export function useLocation(): string[] {
  const [, setHref] = useState(location.href);
  useLayoutEffect(() => {
    const update = () => setHref(location.href);
    addEventListener("popstate", update);
    return () => removeEventListener("popstate", update);
  }, []);
  return location.pathname.split("/").filter(Boolean).map(decodeSegment);
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export const query = (): URLSearchParams => new URLSearchParams(location.search);

/** The URL's value for `key` if it is one of `choices`. */
export function choice<T extends string>(key: string, choices: readonly T[]): T | undefined {
  return choices.find((option) => option === query().get(key));
}

/** The present URL with some parameters set, or removed by null. */
export function hrefWith(changes: Params, params = query()): string {
  for (const [key, value] of Object.entries(changes)) {
    if (value == null) params.delete(key);
    else params.set(key, String(value));
  }
  return params.size ? `${location.pathname}?${params}` : location.pathname;
}

interface LinkProps {
  href: string;
  class?: string;
  title?: string;
  label?: string;
  current?: boolean;
  children: ComponentChildren;
}

export function Link({ label, current, ...props }: LinkProps) {
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.href);
  };
  return (
    <a {...props} aria-label={label} aria-current={current ? "page" : undefined} onClick={follow} />
  );
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · footfall`;
  }, [title]);
}
