// Searching and paging a long list, with both in the URL.
import { useEffect, useRef } from "preact/hooks";
import { count } from "../lib/format";
import { hrefWith, Link, navigate, query } from "../lib/location";
import { Icon } from "./icon";

export interface Paging {
  size: number;
  page: number;
  /** For the report. It asks for one row more than a page, which tells whether another follows. */
  params: { top: number; skip: number; search: string };
}

export function paging(size: number): Paging {
  const page = Math.max(1, parseInt(query().get("page") ?? "") || 1);
  return {
    size,
    page,
    params: { top: size + 1, skip: (page - 1) * size, search: query().get("search") ?? "" },
  };
}

export function Pager({ paging: { page, size }, rows }: { paging: Paging; rows: number }) {
  if (page === 1 && rows <= size) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {page > 1 && (
        <Link class="quiet" href={hrefWith({ page: page > 2 ? page - 1 : null })}>
          <Icon name="left" /> Previous
        </Link>
      )}
      <span class="muted">Page {count(page)}</span>
      {rows > size && (
        <Link class="quiet" href={hrefWith({ page: page + 1 })}>
          Next <Icon name="right" />
        </Link>
      )}
    </nav>
  );
}

export function Search({ label }: { label: string }) {
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  const search = (text: string) => {
    clearTimeout(timer.current);
    const href = () => hrefWith({ search: text || null, page: null });
    timer.current = setTimeout(() => navigate(href(), { replace: true }), 200);
  };
  return (
    <input
      type="search"
      class="search"
      aria-label={label}
      placeholder={label}
      defaultValue={query().get("search") ?? ""}
      onInput={(event) => search(event.currentTarget.value)}
    />
  );
}
