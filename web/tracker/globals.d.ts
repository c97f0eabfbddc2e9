interface Footfall {
  /** Counts a named event on the current page. */
  track(event: string, props?: object): void;
  /** Gives later hits of this page a visitor id. `null` takes it away. */
  identify(id: string | null, traits?: object): void;
  /** For add-ons: posts the page's fields and these to the beacon, or to a route beside it. */
  send(fields: object, route?: string): void;
}

interface Window {
  /** Before the script has loaded, `q` may hold calls for it to make. */
  footfall?: Partial<Footfall> & { q?: ["track" | "identify", string, object?][] };
}

interface Document {
  readonly prerendering?: boolean;
}

interface Navigator {
  readonly globalPrivacyControl?: boolean;
}
