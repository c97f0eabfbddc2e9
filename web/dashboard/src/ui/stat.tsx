import type { ComponentChildren } from "preact";
import { compact, percent } from "../lib/format";
import { Link } from "../lib/location";

interface Props {
  label: string;
  value: string;
  href?: string;
  current?: boolean;
  children?: ComponentChildren;
}

export function Stat({ label, value, href, current, children }: Props) {
  const content = (
    <>
      <span class="stat-label">{label}</span>
      <strong>{value}</strong>
      <small>{children}</small>
    </>
  );
  if (!href) return <div class="stat">{content}</div>;
  return (
    <Link class="stat" href={href} current={current}>
      {content}
    </Link>
  );
}

interface ChangeProps {
  now: number | null;
  before: number | null | undefined;
  lessIsBetter?: boolean;
}

export function Change({ now, before, lessIsBetter = false }: ChangeProps) {
  if (now == null || !before) return null;
  const change = now / before - 1;
  if (Math.abs(change) < 0.0005) return <span class="change">0%</span>;
  const rose = change > 0;
  const verdict = Math.abs(change) < 0.01 ? "" : rose === lessIsBetter ? "worse" : "better";
  return (
    <span class={`change ${verdict}`}>
      {rose ? "↑" : "↓"} {change < 10 ? percent(Math.abs(change)) : `${compact(now / before)}×`}
    </span>
  );
}
