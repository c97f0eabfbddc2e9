import type { ComponentChildren } from "preact";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** `number` aligns right; `optional` hides on a phone. */
  class?: string;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** The row's share of the width, drawn as a bar behind its first cell. */
  share?: (row: Row) => number;
}

export function Table<Row>({ label, columns, rows, share }: Props<Row>) {
  return (
    <table class={share ? "bars" : "ruled"} aria-label={label}>
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.title} scope="col" class={column.class}>
              {column.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index} style={share && { "--share": `${share(row) * 100}%` }}>
            {columns.map((column) => (
              <td key={column.title} class={column.class}>
                {column.cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** For `share`: each row's size against the largest. */
export function shareOfMost<Row>(rows: Row[], size: (row: Row) => number | null) {
  const most = Math.max(1, ...rows.map((row) => size(row) ?? 0));
  return (row: Row): number => (size(row) ?? 0) / most;
}
