// Adding, removing and choosing among a site's goals, funnels, experiments and alerts.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { send } from "../lib/api";
import { choice, hrefWith, Link, navigate } from "../lib/location";
import { useSite } from "../site/context";
import { Confirm, Dialog } from "../ui/dialog";
import { Form, TextField, type Values } from "../ui/form";
import { Icon } from "../ui/icon";

type Noun = "goal" | "funnel" | "experiment" | "alert";

interface AddProps {
  noun: Noun;
  example: string;
  /** The definition but for its name. */
  read: (values: Values) => object;
  children: ComponentChildren;
}

export function Add({ noun, example, read, children }: AddProps) {
  const { api, audience } = useSite();
  const [open, setOpen] = useState(false);
  if (audience !== "admin") return null;
  const title = `Add ${/^[ae]/.test(noun) ? "an" : "a"} ${noun}`;
  const save = async (values: Values) => {
    const name = values.text("name");
    await send("POST", `${api}/${noun}s`, { name, ...read(values) });
    if (noun !== "alert") navigate(hrefWith({ [noun]: name }));
    setOpen(false);
  };
  return (
    <>
      <button class="button primary" onClick={() => setOpen(true)}>
        <Icon name="plus" /> {title}
      </button>
      {open && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          <Form action="Save" onSubmit={save}>
            <TextField label="Name" name="name" placeholder={example} />
            {children}
          </Form>
        </Dialog>
      )}
    </>
  );
}

const LOSSES: Record<Noun, string> = {
  goal: "No hit changes, so you can add it again.",
  funnel: "No hit changes, so you can add it again.",
  experiment: "The record of who saw which variant goes with it.",
  alert: "Its episodes go with it.",
};

export function Remove({ noun, name }: { noun: Noun; name: string }) {
  const { api, audience } = useSite();
  if (audience !== "admin") return null;
  const remove = () => send("DELETE", `${api}/${noun}s`, { name });
  return (
    <Confirm action="Remove" question={`Remove ${name}?`} onConfirm={remove}>
      <p>{LOSSES[noun]}</p>
    </Confirm>
  );
}

/** The name in the URL, or else the first. */
export const chosen = (noun: Noun, names: string[]): string =>
  choice(noun, names) ?? names[0] ?? "";

export function Pills({ noun, names }: { noun: Noun; names: string[] }) {
  if (names.length < 2) return null;
  return (
    <nav class="toolbar pills" aria-label={`The ${noun}s`}>
      {names.map((name) => (
        <Link
          key={name}
          class="button"
          href={hrefWith({ [noun]: name })}
          current={name === chosen(noun, names)}
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}
