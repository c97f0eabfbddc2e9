// Where one-time links lead: the first account, an invitation or a reset.
import { useEffect, useState } from "preact/hooks";
import { type ApiError, send } from "../lib/api";
import { navigate } from "../lib/location";
import { EmailField, Form, newPassword, NewPasswordFields, type Values } from "../ui/form";
import { Lone } from "../ui/section";
import { Await, NotFound } from "../ui/states";

interface OneTimeLink {
  purpose: keyof typeof WORDS;
  email: string | null;
}

const WORDS = {
  first: { title: "Welcome to footfall", action: "Create account" },
  invitation: { title: "Welcome to footfall", action: "Create account" },
  reset: { title: "Reset your password", action: "Set password" },
};

export function Welcome() {
  // The token is in the fragment, which reaches no proxy's log.
  const token = location.hash.slice(1);
  const [link, setLink] = useState<{ data?: OneTimeLink; error?: ApiError }>({});
  useEffect(() => {
    send<OneTimeLink>("POST", "/api/links/check", { token }).then(
      (data) => setLink({ data }),
      (error: ApiError) => setLink({ error }),
    );
  }, [token]);

  const redeem = async (values: Values) => {
    await send("POST", "/api/links/redeem", {
      token,
      email: values.text("email"),
      password: newPassword(values),
    });
    navigate("/", { replace: true });
  };
  if (link.error?.status === 404) return <NotFound reason={link.error.message} />;
  return (
    <Await loaded={{ ...link, loading: false, reload: () => location.reload() }}>
      {({ purpose, email }) => (
        <Lone
          title={WORDS[purpose].title}
          about={
            email
              ? `Choose a password for ${email}.`
              : "Make the first account. It will be an admin."
          }
        >
          <Form action={WORDS[purpose].action} onSubmit={redeem}>
            {!email && <EmailField />}
            <NewPasswordFields />
          </Form>
        </Lone>
      )}
    </Await>
  );
}
