// Reloads a page of the preview after each build, and brings its reader back to where they were.
// A notice, such as a build's error, keeps that place for the page that follows it.

const { state: statePath, token } = document.currentScript.dataset;
const isNotice = Boolean(document.getElementById("preview-notice"));
const STORE = "reportgen-place";
const POLL_MILLISECONDS = 100;

// An element is known again by its section and its order there, which most edits leave alone.
function byPlace(selector) {
  const counts = new Map();
  return [...document.querySelectorAll(selector)].map((element) => {
    const section = element.closest("section")?.id ?? "";
    counts.set(section, (counts.get(section) ?? 0) + 1);
    return [`${section} ${counts.get(section)}`, element];
  });
}

const asNumber = (text) => Number(text.replace("−", "-").replaceAll(",", ""));
const withText = (elements, text) => [...elements].find((element) => element.textContent === text);

// What a reader can change: how to read it from an element, and how to set it on a new one.
const SETTINGS = {
  "details:not(.version *)": {
    read: (fold) => fold.open,
    set: (fold, isOpen) => (fold.open = isOpen),
  },
  // By its threshold, as the stops move with the scores. One that was not moved follows the spec.
  ".slider": {
    read(slider) {
      const { value, defaultValue } = slider.querySelector("input");
      return value === defaultValue ? null : asNumber(slider.querySelector("output").textContent);
    },
    set(slider, threshold) {
      const stops = JSON.parse(slider.querySelector("script").textContent);
      const gaps = stops.map((stop) => Math.abs(asNumber(stop.threshold) - threshold));
      const input = slider.querySelector("input");
      input.value = gaps.indexOf(Math.min(...gaps.filter(Number.isFinite)));
      input.dispatchEvent(new Event("input"));
    },
  },
  ".scroll .sortable": {
    read(table) {
      const heading = table.querySelector("[aria-sort]");
      return heading && [heading.textContent, heading.ariaSort];
    },
    set(table, [label, order]) {
      const button = withText(table.tHead.lastElementChild.cells, label)?.querySelector(".sorts");
      button?.click();
      if (order === "descending") button?.click();
    },
  },
  ".chart": {
    read: (chart) => chart.dataset.kept || null,
    set(chart, series) {
      const pick = new CustomEvent("pick", { bubbles: true, detail: series });
      if (chart.dataset.kept !== series) chart.dispatchEvent(pick);
    },
  },
  ".scroll": {
    read: (box) => box.scrollLeft,
    set: (box, left) => (box.scrollLeft = left),
  },
};

// The height is kept from the top of the section in sight, since those above may grow or shrink.
function currentPlace() {
  const top = (element) => element.getBoundingClientRect().top;
  const section = [...document.querySelectorAll("section[id]")].findLast((each) => top(each) < 80);
  const settings = Object.entries(SETTINGS).flatMap(([selector, { read }]) =>
    byPlace(selector).map(([key, element]) => [`${selector} ${key}`, read(element)]),
  );
  return { scrollY, section: section?.id, offset: section && top(section), settings };
}

function returnTo({ scrollY, section, offset, settings }) {
  const saved = new Map(settings);
  for (const [selector, { set }] of Object.entries(SETTINGS)) {
    for (const [key, element] of byPlace(selector)) {
      const value = saved.get(`${selector} ${key}`) ?? null;
      if (value !== null) set(element, value);
    }
  }
  const found = section && document.getElementById(section);
  if (found) scrollBy(0, found.getBoundingClientRect().top - offset);
  else scrollTo(0, scrollY);
}

const sign = Object.assign(document.createElement("div"), { id: "preview-sign", role: "status" });
sign.style.cssText = `position: fixed; right: 16px; bottom: 16px; z-index: 10; padding: 6px 14px;
  border-radius: 16px; background: var(--ink, #222); color: var(--paper, #fff); font: 600 13px/1.5 var(--sans, sans-serif)`;

function say(text) {
  if (sign.textContent !== text) sign.textContent = text;
  sign.hidden = !text;
}

async function watch() {
  const answer = await fetch(statePath).then((reply) => reply.text()).catch(() => "");
  const [latest, isBuilding] = answer.split(" ");
  if (latest && latest !== token) {
    // The browser must scroll neither to the old height nor to the address's #part.
    history.scrollRestoration = "manual";
    history.replaceState(null, "", location.pathname);
    location.reload();
    return;
  }
  if (!latest) say("The preview has stopped");
  else say(isBuilding ? "Building…" : "");
  setTimeout(watch, latest ? POLL_MILLISECONDS : 10 * POLL_MILLISECONDS);
}

say("");
document.body.append(sign);
watch();
addEventListener("beforeprint", () => say(""));

if (performance.getEntriesByType("navigation")[0].type !== "reload") sessionStorage.removeItem(STORE);
if (!isNotice) {
  addEventListener("pagehide", () => sessionStorage.setItem(STORE, JSON.stringify(currentPlace())));
  const place = sessionStorage.getItem(STORE);
  if (place) returnTo(JSON.parse(place));
  // For coming back from a link. Any sooner, and the browser would still scroll this page.
  addEventListener("click", () => (history.scrollRestoration = "auto"));
}
