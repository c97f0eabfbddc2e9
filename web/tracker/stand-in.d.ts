type PlausibleOptions = { props?: object; callback?: () => void };

type Plausible = (name: string, options?: PlausibleOptions) => void;

interface GoatCounter {
  count(hit?: { path?: string; event?: boolean }): void;
}

interface Window {
  /** Before the script has loaded, `q` may hold calls for it to make. */
  plausible?: Plausible & { q?: [string, PlausibleOptions?][] };
  umami?: {
    track(name?: unknown, data?: object): Promise<void>;
    identify(id?: unknown): Promise<void>;
  };
  goatcounter?: Partial<GoatCounter>;
}
