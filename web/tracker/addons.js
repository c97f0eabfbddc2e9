// What a page can add to the tracker: links, engagement, web vitals and experiments.
// Both fronts serve addons.min.js, which `npm run minify` makes from this.
(() => {
  const FILES = "7z,apk,csv,dmg,doc,docx,epub,exe,gz,iso,mp3,mp4,msi,pdf,ppt,pptx,rar,xls,xlsx,zip";
  const settings = /** @type {HTMLScriptElement | null} */ (document.currentScript)?.dataset || {};

  /** @param {string} name */
  const isOn = (name) => name in settings && settings[name] !== "false";

  /**
   * In the capturing phase, so that a page which stops an event does not hide it.
   * @param {string} names
   * @param {(event: Event) => void} listener
   */
  const on = (names, listener) => {
    for (const name of names.split(" ")) {
      addEventListener(name, listener, { capture: true, passive: true });
    }
  };

  /** @param {Footfall} footfall */
  const watchLinks = (footfall) => {
    const files = (settings.downloads === "true" ? "" : settings.downloads) || FILES;
    const endings = files.toLowerCase().match(/\w+/g) || [""];
    /** @param {{host: string}} place */
    const hostOf = (place) => place.host.replace(/^www\./, "");
    on("click auxclick", (event) => {
      const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
      if (!link || !/^https?:$/.test(link.protocol)) return;
      if (/** @type {MouseEvent} */ (event).button > 1) return;
      const path = link.pathname.toLowerCase();
      const isFile = link.hasAttribute("download") || endings.some((it) => path.endsWith("." + it));
      // A query or a password in the address could name a person.
      const props = { url: link.origin + link.pathname };
      if (isOn("downloads") && isFile) footfall.track("download", props);
      else if (isOn("outbound") && hostOf(link) !== hostOf(location)) {
        footfall.track("outbound", props);
      }
    });
  };

  /** Time in front of the visitor, and how far down the page they got. */
  const watchEngagement = () => {
    let [total, since, bottom, height] = [0, 0, 0, 0];
    /** @param {Event} [event] */
    const tick = (event) => {
      const now = performance.now();
      total += since && now - since;
      const isWatched = !document.hidden && document.hasFocus() && event?.type !== "pagehide";
      since = isWatched ? now : 0;
    };
    // Pages grow as they load, so the depth is kept in pixels.
    const look = () => {
      bottom = Math.max(bottom, scrollY + innerHeight);
      height = document.documentElement.scrollHeight;
    };
    on("focus blur visibilitychange pagehide pageshow", tick);
    on("scroll click load visibilitychange pagehide", look);
    const restart = () => {
      total = since = bottom = height = 0;
      tick();
      // By then a router has drawn the new page.
      setTimeout(look, 100);
    };
    restart();
    const read = () => {
      if (since) tick();
      const depth = height ? Math.min(100, Math.round((100 * bottom) / height)) : undefined;
      return { engaged_seconds: Math.round(total / 1000), scroll_depth: depth };
    };
    return { read, restart };
  };

  /** The vitals of this load of the document, as far as the browser tells them. */
  const watchVitals = () => {
    /** @type {Record<string, number>} */
    const vitals = {};
    const [navigation] = /** @type {Timing[]} */ (performance.getEntriesByType("navigation"));
    /** @param {number} time */
    const sinceShown = (time) => Math.max(0, Math.round(time - (navigation?.activationStart || 0)));
    // A page in the background paints when it is brought forward, which says nothing of its speed.
    let hiddenAt = document.hidden && !document.prerendering ? 0 : Infinity;
    on(
      "visibilitychange",
      (event) => document.hidden && (hiddenAt = Math.min(hiddenAt, event.timeStamp)),
    );

    /** @type {(() => void)[]} */
    const drains = [];
    /**
     * @param {string} type
     * @param {(entry: Timing) => void} take
     */
    const observe = (type, take) => {
      if (!window.PerformanceObserver?.supportedEntryTypes?.includes(type)) return false;
      /** @param {PerformanceEntry[]} entries */
      const takeAll = (entries) => /** @type {Timing[]} */ (entries).forEach(take);
      const observer = new PerformanceObserver((list) => takeAll(list.getEntries()));
      observer.observe(Object.assign({ type, buffered: true }, { durationThreshold: 16 }));
      return drains.push(() => takeAll(observer.takeRecords()));
    };
    /** @param {string} name */
    const paint = (name) => (/** @type {Timing} */ entry) => {
      if (entry.startTime < hiddenAt) vitals[name] = sinceShown(entry.startTime);
    };
    if (navigation?.responseStart) vitals.ttfb = sinceShown(navigation.responseStart);
    observe("paint", (entry) => entry.name === "first-contentful-paint" && paint("fcp")(entry));
    observe("largest-contentful-paint", paint("lcp"));

    // CLS is the largest burst of shifts: under a second apart, and five seconds long at most.
    let burst = { first: 0, last: -Infinity, sum: 0 };
    const seesShifts = observe("layout-shift", ({ startTime, value = 0, hadRecentInput }) => {
      if (hadRecentInput) return;
      if (startTime - burst.last >= 1000 || startTime - burst.first >= 5000) {
        burst = { first: startTime, last: 0, sum: 0 };
      }
      burst.last = startTime;
      vitals.cls = Math.max(vitals.cls, (burst.sum += value));
    });
    if (seesShifts) vitals.cls = 0;

    /** @type {Map<number, number>} */
    const interactions = new Map();
    /** @param {Timing} entry */
    const interact = ({ interactionId: id, duration }) =>
      id && interactions.set(id, Math.max(duration, interactions.get(id) || 0));
    observe("event", interact);
    observe("first-input", interact);

    return () => {
      drains.forEach((drain) => drain());
      // INP is the slowest interaction, less one for every fifty.
      const slowest = [...interactions.values()].sort((one, other) => other - one);
      if (slowest.length) vitals.inp = slowest[Math.floor(slowest.length / 50)];
      return vitals;
    };
  };

  /** @param {Footfall} footfall */
  const measure = (footfall) => {
    const engagement = isOn("engagement") ? watchEngagement() : undefined;
    const vitals = isOn("vitals") ? watchVitals() : undefined;
    const loaded = footfall.view;
    let current = loaded;
    /** @type {WeakMap<View, string>} */
    const sent = new WeakMap();

    // Running totals: the database keeps the largest, so a repeated beacon counts once.
    /** @param {View} view */
    const report = (view) => {
      const measures = Object.assign(
        {},
        view === current && engagement?.read(),
        view === loaded && vitals?.(),
      );
      const json = JSON.stringify(measures);
      if (json === "{}" || json === sent.get(view)) return;
      sent.set(view, json);
      const { url, visitor, at } = view;
      footfall.send({ url, visitor, measures, age: Math.round((Date.now() - at) / 1000) });
    };
    on("visibilitychange pagehide", (event) => {
      if (!document.hidden && event.type !== "pagehide") return;
      report(current);
      report(loaded);
    });
    addEventListener("footfall:view", () => {
      if (footfall.view === current) return;
      report(current);
      current = footfall.view;
      engagement?.restart();
    });
  };

  /**
   * The same hash as `Experiment::assign` in crates/core, so SQL and the page agree.
   * @param {string} text
   * @param {number} count
   */
  const assign = (text, count) => {
    let hash = 0x811c9dc5;
    for (const byte of new TextEncoder().encode(text)) hash = Math.imul(hash ^ byte, 0x01000193);
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
    return Math.floor((((hash ^ (hash >>> 16)) >>> 0) * count) / 2 ** 32);
  };

  const start = () => {
    const footfall = /** @type {Footfall | undefined} */ (window.footfall);
    // A tag that is pasted twice must not count twice.
    if (!footfall?.view || footfall.variant) return;
    const exposed = new Set();
    footfall.variant = (experiment, variants) => {
      const id = footfall.visitor();
      if (!id) return variants[0];
      const key = `${experiment}:${id}`;
      const variant = variants[assign(key, variants.length)];
      if (!exposed.has(key)) footfall.send({ experiment, variant });
      exposed.add(key);
      return variant;
    };
    if (isOn("outbound") || isOn("downloads")) watchLinks(footfall);
    if (isOn("engagement") || isOn("vitals")) measure(footfall);
  };

  start();
  // With async, the tracker may come second.
  addEventListener("footfall:view", start, { once: true });
})();
