import { type Params, withParams } from "../lib/api";
import { useSite } from "../site/context";
import { Icon } from "./icon";

export function CsvLink({ href, label = "CSV" }: { href: string; label?: string }) {
  return (
    <a class="quiet" href={href} download title="Download as CSV">
      <Icon name="download" />
      {label}
    </a>
  );
}

/** A link to one of the open site's reports as CSV. */
export function Download({
  report,
  params = {},
  label,
}: {
  report: string;
  params?: Params;
  label?: string;
}) {
  const { api } = useSite();
  return (
    <CsvLink
      href={withParams(`${api}/reports/${report}`, { ...params, format: "csv" })}
      label={label}
    />
  );
}
