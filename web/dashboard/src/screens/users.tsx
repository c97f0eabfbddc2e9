import { useState } from "preact/hooks";
import { send, useApi } from "../lib/api";
import { useOrigin, useSession } from "../lib/session";
import type { Account } from "../lib/types";
import { Copyable } from "../ui/copyable";
import { Confirm, Dialog } from "../ui/dialog";
import { Check, EmailField, Field, Form, Select, type Values } from "../ui/form";
import { Icon } from "../ui/icon";
import { Heading } from "../ui/section";
import { Await } from "../ui/states";
import { type Column, Table } from "../ui/table";

interface User extends Account {
  invited: boolean;
  sites: string[];
}

/** A one-time link: mailed, or here to pass on by hand. */
interface Delivery {
  email: string;
  path: string | null;
  mail_error: string | null;
}

type Open = { edit?: User; link?: User; delivery?: Delivery } | null;

export function Users() {
  const { account } = useSession();
  const directory = useApi<{ users: User[]; sites: string[] }>("/api/users");
  const [open, setOpen] = useState<Open>(null);
  const close = () => setOpen(null);
  const delivered = (delivery: Delivery) => setOpen({ delivery });
  const access = (user: User) =>
    user.admin ? "Admin" : `Viewer of ${user.sites.join(", ") || "no site"}`;

  const columns: Column<User>[] = [
    {
      title: "User",
      cell: (user) => (
        <>
          {user.email} {user.invited && <span class="badge">Invited</span>}
          {user.id === account?.id && <span class="badge">You</span>}
          <small>{access(user)}</small>
        </>
      ),
    },
    {
      title: "Actions",
      class: "number",
      cell: (user) =>
        user.id !== account?.id && (
          <div class="actions" key={user.id}>
            <button class="button" onClick={() => setOpen({ edit: user })}>
              Edit
            </button>
            <button class="button" onClick={() => setOpen({ link: user })}>
              {user.invited ? "Invite again" : "Reset password"}
            </button>
            <Confirm
              action="Remove"
              question={`Remove ${user.email}?`}
              onConfirm={() => send("DELETE", `/api/users/${user.id}`)}
            >
              <p>They are signed out at once.</p>
            </Confirm>
          </div>
        ),
    },
  ];
  const { edit, link, delivery } = open ?? {};
  return (
    <>
      <Heading
        level={1}
        title="Users"
        about="Admins manage everything. Viewers read the sites that you give them."
      >
        <button class="button primary" onClick={() => setOpen({})}>
          <Icon name="plus" /> Add a user
        </button>
      </Heading>
      <div class="card users">
        <Await loaded={directory}>
          {({ users }) => <Table label="Users" columns={columns} rows={users} />}
        </Await>
      </div>
      {delivery ? (
        <DeliveryDialog {...delivery} onClose={close} />
      ) : link ? (
        <Dialog title={`A new link for ${link.email}`} onClose={close}>
          <Form
            action="Make the link"
            onSubmit={() => send<Delivery>("POST", `/api/users/${link.id}/link`).then(delivered)}
          >
            <p>With it they choose a password. Their earlier links stop working.</p>
          </Form>
        </Dialog>
      ) : (
        open && (
          <UserDialog
            user={edit}
            sites={directory.data?.sites ?? []}
            onInvited={delivered}
            onClose={close}
          />
        )
      )}
    </>
  );
}

interface UserDialogProps {
  user?: User;
  sites: string[];
  onInvited: (delivery: Delivery) => void;
  onClose: () => void;
}

function UserDialog({ user, sites, onInvited, onClose }: UserDialogProps) {
  const [role, setRole] = useState(user?.admin ? "admin" : "viewer");
  const save = (values: Values) => {
    const access = { admin: role === "admin", sites: values.all("sites") };
    if (user) return send("PATCH", `/api/users/${user.id}`, access).then(onClose);
    return send<Delivery>("POST", "/api/users", { email: values.text("email"), ...access }).then(
      onInvited,
    );
  };
  return (
    <Dialog title={user?.email ?? "Add a user"} onClose={onClose}>
      <Form action={user ? "Save" : "Invite"} onSubmit={save}>
        {!user && <EmailField own={false} />}
        <Field label="Role">
          <Select
            label="Role"
            value={role}
            labels={{ viewer: "Viewer", admin: "Admin" }}
            onChange={setRole}
          />
        </Field>
        {role === "viewer" && sites.length > 0 && (
          <fieldset>
            <legend>May read</legend>
            {sites.map((site) => (
              <Check key={site} name="sites" value={site} initial={!!user?.sites.includes(site)}>
                {site}
              </Check>
            ))}
          </fieldset>
        )}
      </Form>
    </Dialog>
  );
}

function DeliveryDialog({ email, path, mail_error, onClose }: Delivery & { onClose: () => void }) {
  const origin = useOrigin();
  return (
    <Dialog title={path ? "Pass this link on" : "The link is on its way"} onClose={onClose}>
      <Form action="Done" onSubmit={onClose}>
        {mail_error && <p class="note error">The mail could not be sent: {mail_error}</p>}
        <p>
          {path
            ? `It lets ${email} choose a password. It works once, and is shown only now.`
            : `It was mailed to ${email}.`}
        </p>
        {path && <Copyable text={origin + path} label="One-time link" />}
      </Form>
    </Dialog>
  );
}
