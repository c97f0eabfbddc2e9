// Loading, failed and empty.
import type { ComponentChildren } from "preact";
import type { Loaded } from "../lib/api";
import { Link } from "../lib/location";

interface AwaitProps<T> {
  loaded: Loaded<T>;
  /** Pixels to hold open until the answer comes. */
  height?: number;
  children: (data: T) => ComponentChildren;
}

export function Await<T>({ loaded, height = 160, children }: AwaitProps<T>) {
  const { data, error, loading, reload } = loaded;
  const style = { minHeight: `${height}px` };
  if (error) {
    return (
      <div class="state" role="alert" style={style}>
        <strong>This did not load</strong>
        <p>{error.message}</p>
        {error.status !== 400 && (
          <button class="button" onClick={reload}>
            Try again
          </button>
        )}
      </div>
    );
  }
  if (data === undefined) {
    return (
      <div class="state" role="status" aria-busy="true" style={style}>
        <span class="spinner" />
        <span class="unseen">Loading</span>
      </div>
    );
  }
  return (
    <div class="loaded" aria-busy={loading}>
      {children(data)}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="state">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function NotFound({ reason = "There is no such page." }: { reason?: string }) {
  return (
    <Empty title="Not found">
      {reason}
      <br />
      <Link href="/" class="link">
        Go to the start
      </Link>
    </Empty>
  );
}
