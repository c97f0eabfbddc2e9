// Served in front of the tracker at the addresses of Plausible's, Umami's and GoatCounter's scripts.
// It reads their tag, and offers their function for events.
(() => {
  const script = /** @type {HTMLScriptElement | null} */ (document.currentScript);
  if (!script || window.footfall) return;
  const settings = script.dataset;
  const host = (settings.domain || location.hostname).split(",")[0];
  settings.site = settings.site || host.trim().replace(/^www\./, "");
  settings.api = script.src.replace(/(js\/)?[^/?]*(\?.*)?$/, "");
  if (/\.hash\./.test(script.src)) settings.hash = "";
  if (settings.doNotTrack === "true") settings.dnt = "";

  /** @type {["track", string, object?][]} */
  const early = [];
  window.footfall = { q: early };

  /**
   * Without a name it counts the page, unless that is done.
   * @param {unknown} name
   * @param {object} [props]
   */
  const track = (name, props) => {
    const event = typeof name === "string" && name !== "pageview" ? name : "";
    const ready = window.footfall && window.footfall.track;
    if (ready) ready(event, props);
    else early.push(["track", event, props]);
  };

  /**
   * Calls `action` with the element that has the attribute, when it or something in it is clicked.
   * @param {string} attribute
   * @param {(element: Element) => void} action
   */
  const onClick = (attribute, action) =>
    addEventListener("click", ({ target }) => {
      const element = target instanceof Element && target.closest(`[${attribute}]`);
      if (element) action(element);
    });

  if (settings.websiteId) {
    window.umami = {
      track: async (name, data) => track(name, data),
      identify: async (id) => {
        const identify = window.footfall && window.footfall.identify;
        if (identify && typeof id === "string") identify(id);
      },
    };
    const named = "data-umami-event";
    onClick(named, (element) => {
      const data = Array.from(element.attributes).filter(({ name }) =>
        name.startsWith(named + "-"),
      );
      const props = data.map(({ name, value }) => [name.slice(named.length + 1), value]);
      track(element.getAttribute(named), Object.fromEntries(props));
    });
  } else if (settings.goatcounter) {
    window.goatcounter = Object.assign(window.goatcounter || {}, {
      /** @type {GoatCounter["count"]} */
      count: (hit) => track(hit && hit.event && hit.path),
    });
    const named = "data-goatcounter-click";
    onClick(named, (element) => track(element.getAttribute(named) || element.id));
  } else {
    const queued = (window.plausible && window.plausible.q) || [];
    /** @type {Plausible} */
    const plausible = (name, options = {}) => {
      track(name, options.props);
      if (options.callback) setTimeout(options.callback);
    };
    window.plausible = Object.assign(plausible, { init() {} });
    for (const [name, options] of queued) plausible(name, options);
  }
})();
