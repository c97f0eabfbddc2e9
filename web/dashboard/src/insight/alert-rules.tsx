// Alerts and where they go, which only admins see.
import { useState } from "preact/hooks";
import { send } from "../lib/api";
import { capitalized, dayAndClock, plural } from "../lib/format";
import { useSession } from "../lib/session";
import { dimensionOf } from "../reports/dimensions";
import { useSite } from "../site/context";
import { Field, Form, Options, Select, TextField, type Values } from "../ui/form";
import { Empty } from "../ui/states";
import { Table } from "../ui/table";
import { ReportCard } from "./card";
import { Conditions, describe, readConditions, stored, type Stored } from "./conditions";
import { Add, Remove } from "./definitions";

interface Alert {
  alert: string;
  kind: string;
  filters: Stored | null;
  dimension: string | null;
  span_seconds: number;
  factor: number | null;
  min_visits: number;
  emails: string[];
  webhook: string | null;
  last_error: string | null;
}

interface Delivery {
  queued: string;
  kind: string;
  channel: string;
  target: string;
  attempts: number;
  last_error: string | null;
  state: string;
}

const KINDS = { spike: "A spike", silence: "A silence" };
const WATCHED = {
  "": "The whole site",
  path: "Each page",
  source: "Each source",
  country: "Each country",
};

export function AddAlert() {
  const [kind, setKind] = useState<keyof typeof KINDS>("spike");
  const { sends_mail } = useSession();
  const spike = kind === "spike";
  const read = (values: Values) => ({
    kind,
    dimension: values.text("dimension") || null,
    filters: stored(readConditions(values)),
    span: values.text("minutes") ? `${values.text("minutes")} minutes` : null,
    factor: values.text("factor") || null,
    min_visits: values.text("min_visits") || null,
    emails: values.list("emails"),
    webhook: values.text("webhook"),
  });
  return (
    <Add noun="alert" example="A post takes off" read={read}>
      <div class="pair">
        <Field label="Watch for">
          <Select label="Watch for" value={kind} labels={KINDS} onChange={setKind} />
        </Field>
        <Field label="On">
          <select name="dimension">
            <Options labels={WATCHED} />
          </select>
        </Field>
        <TextField
          label="Within minutes"
          name="minutes"
          placeholder={spike ? "15" : "60"}
          optional
        />
        <TextField
          label={spike ? "At least visits" : "Usually at least visits"}
          name="min_visits"
          placeholder={spike ? "20" : "10"}
          optional
        />
        {spike && <TextField label="Times the usual" name="factor" placeholder="3" optional />}
      </div>
      <Conditions noun="Condition" least={0} />
      <TextField
        label="Mail to"
        name="emails"
        hint={
          sends_mail ? "Addresses, apart by commas." : "Mail waits until the server has --smtp-url."
        }
        optional
      />
      <TextField label="Webhook" name="webhook" placeholder="https://" optional />
    </Add>
  );
}

function rule({
  alert,
  kind,
  filters,
  dimension,
  span_seconds,
  factor,
  min_visits,
  last_error,
}: Alert) {
  const span = plural(Math.round(span_seconds / 60), "minute");
  const words = [
    kind === "spike"
      ? `${factor}× the usual and ${min_visits} or more visits in ${span}`
      : `Silent for ${span}, where ${min_visits} or more visits are usual`,
    dimension && `for each ${dimensionOf(dimension).title.toLowerCase()}`,
    filters && describe(filters),
  ];
  return (
    <>
      {alert}
      <small>{words.filter(Boolean).join(", ")}</small>
      {last_error && <small class="grade poor">{last_error}</small>}
    </>
  );
}

/** The rest of a webhook's URL is often its password, and screens get shown around. */
const hostOf = (url: string) => (URL.canParse(url) ? new URL(url).host : url);
const targets = ({ emails, webhook }: Alert) => (webhook ? [...emails, hostOf(webhook)] : emails);

export function AlertRules() {
  const { api } = useSite();
  const actions = (row: Alert) => (
    <div class="actions">
      {targets(row).length > 0 && (
        <Form
          action="Send a test"
          onSubmit={() => send("POST", `${api}/alerts/tests`, { name: row.alert })}
        />
      )}
      <Remove noun="alert" name={row.alert} />
    </div>
  );
  return (
    <ReportCard<Alert>
      title="Rules"
      report="alerts"
      empty={
        <Empty title="No alerts yet">
          Hear of a post that takes off, or a site that falls silent.
        </Empty>
      }
    >
      {(rows) => (
        <Table<Alert>
          label="Rules"
          rows={rows}
          columns={[
            { title: "Alert", cell: rule },
            {
              title: "Goes to",
              class: "optional muted",
              cell: (row) => targets(row).join(", ") || "This screen",
            },
            { title: "", cell: actions },
          ]}
        />
      )}
    </ReportCard>
  );
}

export function Deliveries() {
  const to = ({ channel, target, kind, queued }: Delivery) => (
    <>
      {channel === "webhook" ? hostOf(target) : target}
      <small>
        {capitalized(kind)} · {dayAndClock(queued)}
      </small>
    </>
  );
  const outcome = ({ state, attempts, last_error }: Delivery) => (
    <>
      {capitalized(state)}
      {last_error && (
        <small class="grade poor">
          Attempt {attempts}: {last_error}
        </small>
      )}
    </>
  );
  return (
    <ReportCard<Delivery>
      title="Deliveries"
      report="deliveries"
      params={{ top: 10 }}
      every={5000}
      empty={<Empty title="Nothing has been sent" />}
    >
      {(rows) => (
        <Table<Delivery>
          label="Deliveries"
          rows={rows}
          columns={[
            { title: "To", cell: to },
            { title: "Outcome", cell: outcome },
          ]}
        />
      )}
    </ReportCard>
  );
}
