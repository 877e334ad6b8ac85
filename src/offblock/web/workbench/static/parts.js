// The words, icons and small pieces of which the views are made.

import { html, svg } from "./shared/dom.js";
import { language, say as sayInArea } from "./shared/words.js";

export const say = (key, parameters) => sayInArea(`workbench.${key}`, parameters);

export const counted = (number) => number.toLocaleString(language);

/** Outlines on a grid of 24 by 24. */
const ICONS = {
  data: "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
  upload: "M12 16V4M7 9l5-5 5 5M4 15v5h16v-5",
  download: "M12 4v12M7 11l5 5 5-5M4 20h16",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  questions: "M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z",
  punctuality: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2",
  tomorrow: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4M9 15h6M13 13l2 2-2 2",
  outlook: "M4 4v16h16M7 16l4-5 3 2 6-7",
  trust: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM12 12h.01",
  handling: "M4 6h8M8 10h9M11 14h5M14 18h6",
  compliance: "M9 3h6v4H9zM9 5H5v16h14V5h-4M8.5 14l2.5 2.5 4.5-5",
  service_time: "M12 6a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM12 10v4l2.5 1.5M9.5 3h5",
  causes: "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM15.5 15.5l5 5",
  risk: "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM12 8v5M12 16h.01",
  board: "M3 4h18v13H3zM8 21h8M12 17v4M7 8.5h10M7 12.5h6",
  recover: "M4 12a8 8 0 0 1 14-5.3L20 9M20 4v5h-5M20 12a8 8 0 0 1-14 5.3L4 15M4 20v-5h5",
  stands: "M4 4h16v16H4zM10 16V8h3a2.5 2.5 0 0 1 0 5h-3",
  resources: "M3 7h11v9H3zM14 10h4l3 3v3h-7M7 19h.01M17 19h.01",
  change: "M8 20V5M4 9l4-4 4 4M16 4v15M12 15l4 4 4-4",
  season: "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4M8 14h3M13 14h3M8 17h3",
  done: "M5 12.5l4.5 4.5L19 7.5",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3h.01",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v6M12 7.5h.01",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** Controls name their action in `data-action`, and main.js does it. `details` become further data attributes. */
export function acting(action, details = {}) {
  const entries = Object.entries({ action, ...details }).filter(([, value]) => value !== null);
  const attributes = Object.fromEntries(entries.map(([name, value]) => [`data-${name}`, value]));
  return { ...attributes, "data-key": JSON.stringify(entries) };
}

export const button = (kind, action, words, details) => html(`button.${kind}`, acting(action, details), words);

export const option = (value, words, chosen) => html("option", { value, ...(value === chosen && { selected: "" }) }, words);

export const templateLink = (kind, words = say(`use_${kind}`)) =>
  html("a.link", { href: `templates/${kind}.csv?lang=${language}`, "aria-label": say("template_of", { table: say(`use_${kind}`) }) }, icon("download"), words);

/** A day, 2024-06-17, or a month, 2024-06, as the reader would say it. */
export function dayWords(written) {
  const parts = written.length > 7 ? { weekday: "short", day: "numeric", month: "short" } : { month: "long" };
  return new Date(written).toLocaleDateString(language === "en" ? "en-GB" : language, { ...parts, year: "numeric", timeZone: "UTC" });
}

/** A message in a coloured box. Its first line is its headline. */
export function banner(tone, words, ...controls) {
  const [headline, ...rest] = words.split("\n");
  const symbol = { good: "done", info: "info" }[tone] ?? "warning";
  return html(
    `div.banner.${tone}`,
    { role: tone === "bad" ? "alert" : "status" },
    icon(symbol),
    html("div", html("strong", headline), rest.map((line) => html("p", line))),
    controls,
  );
}

export const isUnfinished = (job) => job?.state === "waiting" || job?.state === "running";

/** How a job stands that has no result: its progress, or why it ended. `again` is the action that starts it afresh. */
export function jobStatus(job, again) {
  if (job.state === "failed") return banner("bad", job.problem, button("plain", again, say("again")));
  if (!isUnfinished(job)) return banner("warn", say(`state_${job.state}`), button("primary", again, say("again")));
  const { stage, label, done, total } = job.progress ?? {};
  const step = total > 1 ? say("step_of", { label, done: counted(done), total: counted(total) }) : "";
  // The button stands apart from what changes, so that it is not replaced under the pointer.
  return html(
    "div.banner.info.working",
    html("span.spinner"),
    html(
      "div",
      html("strong", stage || say(`state_${job.state}`)),
      html("progress", total > 1 ? { value: done, max: total } : {}),
      html("p", [step, say("seconds", { seconds: job.seconds })].filter(Boolean).join(" · ")),
    ),
    button("plain", "cancel", say("cancel"), { job: job.id }),
  );
}

/** Make `element` like `wanted`, and keep each node that can be kept: an open list, a pressed button, a report. */
export function update(element, wanted) {
  const children = [...wanted.childNodes];
  children.forEach((child, place) => {
    const old = element.childNodes[place];
    if (!old) element.append(child);
    else if (old.isEqualNode(child)) return;
    else if (canBecome(old, child)) update(old, child);
    else old.replaceWith(child);
  });
  while (element.childNodes.length > children.length) element.lastChild.remove();
}

function canBecome(old, wanted) {
  if (!(old instanceof HTMLElement) || ["SELECT", "INPUT"].includes(old.tagName)) return false;
  // Whether a section is folded is the user's choice.
  const [oldShell, wantedShell] = [old.cloneNode(), wanted.cloneNode()];
  if (old.tagName === "DETAILS" && wanted.tagName === "DETAILS") wantedShell.open = old.open;
  return oldShell.isEqualNode(wantedShell);
}
