// Every screen. A new one is a file in screens/ and an entry here.
import type { ComponentType } from "preact";
import { AccountScreen } from "./screens/account";
import { Buckets } from "./screens/buckets";
import { Forgot } from "./screens/forgot";
import { Live } from "./screens/live";
import { NewSite } from "./screens/new-site";
import { Reports } from "./screens/reports";
import { Sensors } from "./screens/sensors";
import { Settings } from "./screens/settings";
import { Sites } from "./screens/sites";
import { Users } from "./screens/users";
import { Visits } from "./screens/visits";
import { Welcome } from "./screens/welcome";
import type { Audience } from "./site/context";

export interface Route {
  path: string;
  title: string;
  /** The least that one must be to see it. The server checks for itself. */
  audience: Audience;
  screen: ComponentType;
}

/** At /PATH. */
export const PAGES: (Route & { inMenu?: true })[] = [
  { path: "", title: "Sites", audience: "viewer", screen: Sites, inMenu: true },
  { path: "users", title: "Users", audience: "admin", screen: Users, inMenu: true },
  { path: "account", title: "Account", audience: "viewer", screen: AccountScreen, inMenu: true },
  { path: "new-site", title: "Add a site", audience: "admin", screen: NewSite },
  { path: "forgot", title: "Reset your password", audience: "guest", screen: Forgot },
  { path: "welcome", title: "Welcome", audience: "guest", screen: Welcome },
];

/** At /sites/SITE/PATH and /share/TOKEN/PATH. */
export const SITE_TABS: Route[] = [
  { path: "", title: "Reports", audience: "guest", screen: Reports },
  { path: "live", title: "Live", audience: "guest", screen: Live },
  { path: "sensors", title: "Sensors", audience: "guest", screen: Sensors },
  { path: "visits", title: "Visits", audience: "viewer", screen: Visits },
  { path: "buckets", title: "Buckets", audience: "viewer", screen: Buckets },
  { path: "settings", title: "Settings", audience: "admin", screen: Settings },
];
