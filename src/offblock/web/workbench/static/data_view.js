// "Your data": the files, how they were read, and the lists with which to correct that.

import { html, table } from "./shared/dom.js";
import { language } from "./shared/words.js";
import { acting, banner, button, counted, icon, jobStatus, option, say, templateLink } from "./parts.js";
import { settingsFields, zoneOptions } from "./settings_card.js";

const KILOBYTE = 1024;
const SMALL_TABLES = ["disruptions", "bookings", "crews", "costs", "stands", "neighbours", "needs", "roster", "standards"];

/** `preview` is the last one that was finished. While a newer one is being made, it is shown but cannot be changed. */
export function dataView({ state, preview, lists, isCurrent, lastAnswer }) {
  if (!state.files.length) return welcome(state);
  return html(
    "div.page",
    html("h1", say("data")),
    html("div.status", status(state.reading, isCurrent && preview, lastAnswer)),
    filesCard(state, preview),
    preview && html("div.reading", readingCards(preview, lists, state.reading.id)),
  );
}

function welcome(state) {
  const step = (number) => html("li", html("strong", say(`step_${number}`)), html("p", say(`step_${number}_text`)));
  return html(
    "div.page.welcome",
    html("h1", say("welcome")),
    html("p.lead", say("welcome_text")),
    dropZone(state, "drop", "primary"),
    html("p.sample", say("no_data_at_hand"), " ", button("link", "sample", say("try_sample"))),
    html("ol.steps", [1, 2, 3].map(step)),
  );
}

const dropZone = (state, heading, kind) =>
  html(
    "div.drop",
    icon("upload"),
    html("div", html("strong", say(heading)), html("p", say("formats", { limit: state.upload_limit_mb }))),
    button(kind, "chooseFiles", say("choose_files")),
  );

function status(reading, preview, lastAnswer) {
  if (!preview) return jobStatus(reading, "readAgain");
  if (preview.problem) return banner(preview.problem.is_question ? "warn" : "bad", preview.problem.text);
  const faulty = Object.entries(preview.files).filter(([, read]) => read.tables.some(({ fault }) => fault));
  const faults = faulty.length > 0 && say("faulty_tables", { names: faulty.map(([name]) => name).join(say("comma")) });
  if (preview.is_ready) {
    const onward = html("a.button.primary", { href: lastAnswer ?? "#questions" }, say(lastAnswer ? "back_to_answer" : "to_questions"));
    return faults ? banner("warn", faults, onward) : banner("good", say("ready"), onward);
  }
  const columns = preview.groups.flatMap((group) => group.layouts.flatMap((layout) => layout.columns));
  const choices = preview.groups.flatMap((group) => group.choices);
  const count = columns.filter((each) => each.guess).length + choices.filter((each) => each.certainty === "guess").length;
  const words = [say("please_check"), count && say("guesses", { count }), faults].filter(Boolean).join("\n");
  return banner("info", words, button("primary", "confirm", say("confirm")));
}

function filesCard(state, preview) {
  const zone = preview?.tables_timezone;
  const zoneList = () => html("select", acting("choose", { setting: "tables_timezone" }), zoneOptions([], zone));
  return html(
    "section.card.files",
    html("h2", say("files")),
    html("ul", state.files.map((file) => fileRow(file, preview?.files[file.name]))),
    dropZone(state, "drop_more", "plain"),
    html("p.templates", html("span", say("templates")), SMALL_TABLES.map((kind) => templateLink(kind))),
    zone && html("label.zone", html("span", say("tables_timezone")), zoneList()),
  );
}

function fileRow(file, read) {
  const { name, bytes } = file;
  const uses = ["operations", ...SMALL_TABLES, "risk"].map((use) => option(use, say(`use_${use}`), read?.use));
  const tables = read?.tables ?? [];
  const isUnused = read?.problem || (tables.length > 0 && read.use !== "operations" && tables.every(({ fault }) => fault));
  return html(
    isUnused ? "li.unused" : "li",
    icon(isUnused ? "warning" : "file"),
    html(
      "div",
      html("strong", name),
      html("small", size(bytes)),
      file.is_sample && html("span.chip", say("simulated_file")),
      tables.filter(({ kind }) => kind !== read.use).map(({ kind }) => html("span.chip", say("also_holds", { table: say(`use_${kind}`) }))),
      read?.problem && html("p.fault", say("file_left_out", read)),
      tables.map(({ fault, remarks }) => (fault ? html("p.fault", fault) : remarks.map((remark) => html("p.why", remark)))),
      read?.lacking > 0 && replacesList(file, read.lacking),
    ),
    read && html("select", { ...acting("setUse", { name }), "aria-label": say("use_of", { name }) }, uses),
    html("button.link", { ...acting("remove", { name }), "aria-label": say("remove_file", { name }) }, say("remove")),
  );
}

function replacesList({ name, is_supplement: isSupplement }, count) {
  const options = [true, false].map((each) => option(String(each), say(`replaces_${each}`), String(!isSupplement)));
  const list = html("select", acting("choose", { setting: "replaces", files: JSON.stringify([name]) }), options);
  return html("label.replaces.guessed", html("span", say("schedule_lacks", { count })), list);
}

function size(bytes) {
  const [amount, unit] = bytes < KILOBYTE ** 2 ? [Math.ceil(bytes / KILOBYTE), "kB"] : [bytes / KILOBYTE ** 2, "MB"];
  return `${amount.toLocaleString(language, { maximumFractionDigits: 1 })} ${unit}`;
}

function readingCards(preview, lists, readingId) {
  return [
    html("div", preview.figures.length > 0 && summaryCard(preview, readingId)),
    preview.groups.map((group) => groupCard(group, lists, preview.problem?.files?.includes(group.files[0]) ? preview.problem : null)),
  ];
}

function groupCard(group, lists, problem) {
  const [source, ...others] = group.files;
  const files = JSON.stringify(group.files);
  return html(
    group.is_confirmed ? "section.card.group.confirmed" : "section.card.group",
    html("header", html("h2", others.length ? say("and_more_files", { source, count: others.length }) : source), button("link", "forget", say("forget"), { files })),
    settingsFields(group, problem, lists.airports),
    group.layouts.map((layout) => layoutFold(layout, group, lists.meanings, problem?.columns ?? [])),
  );
}

function summaryCard(preview, readingId) {
  const workbook = `jobs/${readingId}/report.xlsx?${new URLSearchParams({ download: 1, lang: language })}`;
  return html(
    "section.card.summary",
    html("dl.figures", preview.figures.map(([label, figure]) => html("div", html("dt", label), html("dd", figure)))),
    preview.simulated && html("p.remark", say("simulated")),
    preview.remarks.map((remark) => html("p.remark", remark)),
    preview.left_out.map(leftOut),
    !preview.left_out.some(({ kind }) => kind === "set_aside") && html("p.fine", icon("done"), say("none_set_aside")),
    preview.left_out.length > 0 && html("a.button.plain", { href: workbook }, icon("download"), say("download_excel")),
  );
}

function leftOut({ kind, count, reasons, rows }) {
  const tally = (what, number) => say("counted", { what, count: counted(number) });
  const cells = (row) => html("tr", row.map((cell) => html("td", cell ?? "")));
  return html(
    "details.left-out",
    html("summary", html("strong", tally(say(kind), count)), reasons.slice(0, 4).map((reason) => html("span.chip", tally(...reason)))),
    html("div.scroll", { tabindex: 0 }, table(["source", "row", "reason", "content"].map((key) => say(key)), rows.map(cells))),
    count > rows.length && html("p.note", say("first_rows", { shown: rows.length, rows: counted(count) })),
  );
}

function layoutFold(layout, group, meanings, troubled) {
  const place = { layout: layout.id, files: JSON.stringify(group.files) };
  const used = layout.columns.filter((column) => column.label).length;
  return html(
    "details.layout",
    { "data-layout": layout.id, ...(layout.kind !== "skipped" && { open: "" }) },
    html(
      "summary",
      html("strong", say(`kind_${layout.kind}`)),
      group.layouts.length > 1 && html("span.chip", layout.sources[0]),
      html("small", say("columns_used", { used, columns: layout.header.length })),
    ),
    table(
      [say("your_column"), say("examples"), say("taken_as")],
      layout.columns.map((column) => columnRow(column, place, meanings, troubled.includes(column.name))),
    ),
  );
}

function columnRow({ name, meaning, label, guess, examples }, place, meanings, isTroubled) {
  const isListed = !meaning || meanings.some((group) => group.meanings.some(([each]) => each === meaning));
  const list = html(
    "select",
    { ...acting("choose", { setting: "columns", word: name, ...place }), "aria-label": say("meaning_of", { name }) },
    option("", (!meaning && label) || say("not_used"), meaning),
    !isListed && option(meaning, label, meaning),
    meanings.map((group) => html("optgroup", { label: group.label }, group.meanings.map((each) => option(...each, meaning)))),
  );
  const tone = isTroubled ? "troubled" : guess ? "guessed" : label ? "" : "unused";
  return html(
    `tr.${tone}`,
    html("th", { scope: "row" }, name),
    html("td.examples", examples.map((cell) => html("span", cell))),
    html("td", list, guess && html("p.why", html("span.chip.guess", say("guess")), guess)),
  );
}
