// Elements are only ever built here, from nodes and plain text, so no flight's field can become markup.

export const byId = (id) => document.getElementById(id);

/** html("td.time", {title: "..."}, "10:05"). The attributes may be left out, and so may any child. */
export const html = (name, ...parts) => build("http://www.w3.org/1999/xhtml", name, parts);
export const svg = (name, ...parts) => build("http://www.w3.org/2000/svg", name, parts);

function build(namespace, name, parts) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElementNS(namespace, tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...present(parts));
  return element;
}

const present = (parts) => parts.flat(Infinity).filter((part) => part || part === 0);

/** Give `parent` these children. Those that are in place stay, and so keep the focus or a press in progress. */
export function fill(parent, ...parts) {
  const children = present(parts).map((part) => (part instanceof Node ? part : new Text(part)));
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  children.forEach((child, place) => {
    if (parent.childNodes[place] !== child) parent.insertBefore(child, parent.childNodes[place] ?? null);
  });
}

export const table = (headings, rows) =>
  html("table", html("thead", html("tr", headings.map((words) => html("th", words)))), html("tbody", rows));
