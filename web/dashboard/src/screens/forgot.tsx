import { send } from "../lib/api";
import { Link } from "../lib/location";
import { useSession } from "../lib/session";
import { Copyable } from "../ui/copyable";
import { EmailField, Form, type Values } from "../ui/form";
import { Lone } from "../ui/section";

export function Forgot() {
  const back = (
    <Link class="quiet" href="/">
      Back to sign-in
    </Link>
  );
  if (!useSession().sends_mail) {
    return (
      <Lone title="Reset your password" about="This server sends no mail.">
        <div class="form">
          <p>
            An admin can make you a link on the Users page. If you run the server, this prints one:
          </p>
          <Copyable text="footfall reset-link YOUR_EMAIL" label="Command" />
          <div class="actions">{back}</div>
        </div>
      </Lone>
    );
  }
  const ask = async (values: Values) => {
    await send("POST", "/api/resets", { email: values.text("email") });
    return "If that address has an account, a link is on its way. It works for an hour.";
  };
  return (
    <Lone title="Reset your password" about="You get a link by mail.">
      <Form action="Send the link" onSubmit={ask} aside={back}>
        <EmailField />
      </Form>
    </Lone>
  );
}
