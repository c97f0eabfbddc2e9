import { send, useApi } from "../lib/api";
import { date } from "../lib/format";
import { useOrigin } from "../lib/session";
import { Copyable } from "../ui/copyable";
import { Confirm } from "../ui/dialog";
import { Form, TextField, type Values } from "../ui/form";
import { Await } from "../ui/states";
import { useSite } from "./context";

interface Share {
  token: string;
  label: string;
  created_on: string;
}

export function Shares() {
  const path = `${useSite().api}/shares`;
  const shares = useApi<Share[]>(path);
  const origin = useOrigin();
  const add = async (values: Values, form: HTMLFormElement) => {
    await send("POST", path, { label: values.text("label") });
    form.reset();
  };
  return (
    <>
      <Await loaded={shares} height={0}>
        {(all) =>
          all.map(({ token, label, created_on }) => (
            <div key={token} class="share">
              <div class="spread">
                <p>
                  <strong>{label}</strong> <span class="muted">made {date(created_on)}</span>
                </p>
                <Confirm
                  action="Revoke"
                  question="Revoke this link?"
                  onConfirm={() => send("DELETE", `${path}/${token}`)}
                >
                  <p>The link for {label} stops working at once.</p>
                </Confirm>
              </div>
              <Copyable text={`${origin}/share/${token}`} label="Share link" />
            </div>
          ))
        }
      </Await>
      <Form action="Make a link" onSubmit={add}>
        <TextField label="Who is it for?" name="label" placeholder="The marketing team" />
      </Form>
    </>
  );
}
