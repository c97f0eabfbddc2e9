import { useState } from "preact/hooks";
import { send, withParams } from "../lib/api";
import { choice, hrefWith, Link, navigate } from "../lib/location";
import type { Sensor } from "../lib/types";
import { useReport, useSite } from "../site/context";
import { Today } from "../site/today";
import { Confirm, Dialog } from "../ui/dialog";
import { Field, Form, Select, TextField, type Values } from "../ui/form";
import { Icon } from "../ui/icon";
import { Heading } from "../ui/section";
import { Await, Empty } from "../ui/states";

export function Sensors() {
  const admin = useSite().audience === "admin";
  const sensors = useReport<Sensor>("sensors");
  const [editing, setEditing] = useState<Sensor | "new" | null>(null);
  return (
    <>
      <Heading
        title="Sensors"
        about="A sensor counts the page views that come by one link or from some sites."
      >
        {admin && (
          <button class="button primary" onClick={() => setEditing("new")}>
            <Icon name="plus" /> Add a sensor
          </button>
        )}
      </Heading>
      <Await loaded={sensors}>
        {(all) => {
          const name = choice(
            "sensor",
            all.map(({ sensor }) => sensor),
          );
          const shown = all.find(({ sensor }) => sensor === name) ?? all[0];
          if (!shown) {
            return (
              <div class="card">
                <Empty title="No sensors yet">
                  Follow a newsletter by its ?from=email, or social media by their hosts.
                </Empty>
              </div>
            );
          }
          return (
            <>
              <nav class="toolbar pills" aria-label="Sensors">
                {all.map(({ sensor }) => (
                  <Link
                    key={sensor}
                    class="button"
                    href={hrefWith({ sensor })}
                    current={sensor === shown.sensor}
                  >
                    {sensor}
                  </Link>
                ))}
              </nav>
              <SensorCard
                key={shown.sensor}
                sensor={shown}
                onEdit={admin ? () => setEditing(shown) : undefined}
              />
            </>
          );
        }}
      </Await>
      {editing && (
        <SensorDialog
          sensor={editing === "new" ? undefined : editing}
          onClose={() => setEditing(null)}
        />
      )}
    </>
  );
}

function SensorCard({
  sensor: { sensor, kind, key, value, hosts },
  onEdit,
}: {
  sensor: Sensor;
  onEdit?: () => void;
}) {
  const { api, home } = useSite();
  return (
    <section class="card" aria-label={sensor}>
      <header class="card-head">
        <p class="muted">
          {kind === "query" ? "URLs with " : "Referred by "}
          <code>{kind === "query" ? `${key}=${value}` : hosts?.join(", ")}</code>
        </p>
        <div class="actions">
          <Link class="button" href={withParams(home, { "is.sensor": sensor })}>
            Reports
          </Link>
          {onEdit && (
            <>
              <button class="button" onClick={onEdit}>
                Edit
              </button>
              <Confirm
                action="Remove"
                question={`Remove ${sensor}?`}
                onConfirm={() => send("DELETE", `${api}/sensors`, { sensor })}
              >
                <p>Its entries go with it. The page views themselves stay.</p>
              </Confirm>
            </>
          )}
        </div>
      </header>
      <Today sensor={sensor} noun="Entries" />
    </section>
  );
}

const KINDS = { query: "A key and value in the URL's query", referrer: "The referring site" };

function SensorDialog({ sensor, onClose }: { sensor?: Sensor; onClose: () => void }) {
  const { api } = useSite();
  const [kind, setKind] = useState(sensor?.kind ?? "query");
  const save = async (values: Values) => {
    const name = values.text("name");
    const rule =
      kind === "query"
        ? { key: values.text("key"), value: values.text("value") }
        : { hosts: values.list("hosts") };
    await send(sensor ? "PATCH" : "POST", `${api}/sensors`, {
      sensor: sensor?.sensor,
      name,
      ...rule,
    });
    navigate(hrefWith({ sensor: name }));
    onClose();
  };
  return (
    <Dialog title={sensor ? "Edit the sensor" : "Add a sensor"} onClose={onClose}>
      <Form action="Save" onSubmit={save}>
        <TextField label="Name" name="name" initial={sensor?.sensor} placeholder="Email campaign" />
        {!sensor && (
          <Field label="Counts by">
            <Select label="Counts by" value={kind} labels={KINDS} onChange={setKind} />
          </Field>
        )}
        {kind === "query" ? (
          <div class="pair">
            <TextField label="Query key" name="key" initial={sensor?.key} placeholder="from" />
            <TextField
              label="Query value"
              name="value"
              initial={sensor?.value}
              placeholder="email"
            />
          </div>
        ) : (
          <Field label="Referrer hosts" hint="One a line. Subdomains count too.">
            <textarea
              name="hosts"
              rows={4}
              required
              defaultValue={sensor?.hosts?.join("\n")}
              placeholder={"facebook.com\nreddit.com"}
            />
          </Field>
        )}
        <p class="muted">This applies to page views from now on.</p>
      </Form>
    </Dialog>
  );
}
