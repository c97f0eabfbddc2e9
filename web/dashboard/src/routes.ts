// Every screen. A new one is a file in screens/ and an entry here.
import type { ComponentType } from "preact";
import { AccountScreen } from "./screens/account";
import { Alerts } from "./screens/alerts";
import { Buckets } from "./screens/buckets";
import { Engagement } from "./screens/engagement";
import { Experiments } from "./screens/experiments";
import { Forgot } from "./screens/forgot";
import { Funnels } from "./screens/funnels";
import { Goals } from "./screens/goals";
import { Journeys } from "./screens/journeys";
import { Live } from "./screens/live";
import { NewSite } from "./screens/new-site";
import { Reports } from "./screens/reports";
import { Retention } from "./screens/retention";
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

/** At /sites/SITE/PATH and /share/TOKEN/PATH. The scoped ones share their period and filters. */
export const SITE_TABS: (Route & { scoped?: true })[] = [
  { path: "", title: "Reports", audience: "guest", screen: Reports, scoped: true },
  { path: "live", title: "Live", audience: "guest", screen: Live },
  { path: "goals", title: "Goals", audience: "guest", screen: Goals, scoped: true },
  { path: "funnels", title: "Funnels", audience: "guest", screen: Funnels, scoped: true },
  { path: "journeys", title: "Journeys", audience: "guest", screen: Journeys, scoped: true },
  { path: "retention", title: "Retention", audience: "guest", screen: Retention, scoped: true },
  {
    path: "experiments",
    title: "Experiments",
    audience: "guest",
    screen: Experiments,
    scoped: true,
  },
  { path: "engagement", title: "Engagement", audience: "guest", screen: Engagement, scoped: true },
  { path: "sensors", title: "Sensors", audience: "guest", screen: Sensors },
  { path: "visits", title: "Visits", audience: "viewer", screen: Visits },
  { path: "buckets", title: "Buckets", audience: "viewer", screen: Buckets },
  { path: "alerts", title: "Alerts", audience: "viewer", screen: Alerts },
  { path: "settings", title: "Settings", audience: "admin", screen: Settings },
];
