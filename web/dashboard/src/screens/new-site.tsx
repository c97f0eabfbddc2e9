import { send } from "../lib/api";
import { Link, navigate } from "../lib/location";
import { siteHome } from "../site/context";
import { ZoneField } from "../site/zone-field";
import { Form, TextField, type Values } from "../ui/form";
import { Lone } from "../ui/section";

export function NewSite() {
  const add = async (values: Values) => {
    // A pasted address stands for its host.
    const name = values.text("name").replace(/^https?:\/\/(www\.)?([^/]+).*/i, "$2");
    const { site } = await send<{ site: string }>("POST", "/api/sites", {
      name,
      time_zone: values.text("time_zone"),
    });
    navigate(siteHome(site));
  };
  return (
    <Lone title="Add a site" about="Next you get a script tag for its pages.">
      <Form
        action="Add site"
        onSubmit={add}
        aside={
          <Link class="quiet" href="/">
            Cancel
          </Link>
        }
      >
        <TextField
          label="Name"
          name="name"
          placeholder="example.com"
          hint="Usually its domain."
          autofocus
        />
        <ZoneField zone={Intl.DateTimeFormat().resolvedOptions().timeZone} />
      </Form>
    </Lone>
  );
}
