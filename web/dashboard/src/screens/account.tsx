import { send } from "../lib/api";
import { useSession } from "../lib/session";
import {
  EmailField,
  Form,
  newPassword,
  NewPasswordFields,
  PasswordField,
  type Values,
} from "../ui/form";
import { Lone } from "../ui/section";

export function AccountScreen() {
  const { account } = useSession();
  const save = async (values: Values, form: HTMLFormElement) => {
    const new_password = newPassword(values) || null;
    await send("PATCH", "/api/account", {
      email: values.text("email"),
      password: values.raw("password"),
      new_password,
    });
    for (const input of form.querySelectorAll<HTMLInputElement>("[type=password]"))
      input.value = "";
    return new_password ? "Saved. Your other browsers are signed out." : "Saved.";
  };
  return (
    <Lone title="Account" about="Any change needs your current password.">
      <Form action="Save" onSubmit={save}>
        <EmailField initial={account?.email} />
        <NewPasswordFields optional />
        <PasswordField label="Current password" />
      </Form>
    </Lone>
  );
}
