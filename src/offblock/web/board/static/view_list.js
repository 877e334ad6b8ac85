// The board's views, in the order of their links.
//
// A view has a `name`, the code of its title, and a `subject`, which is "airport" or "carrier". `open(subject, changed)`
// gives its feed (see service.js), and `show(feed, chosen)` draws it. These are optional:
//
// - `container`: the id of the element that it draws into. By default, its name.
// - `keyCode`: the message at the foot that explains its marks.
// - `searches`: whether it follows the search box.
// - `pagedRows`: a selector of the rows by which a wall screen turns its pages. Without one, no page is turned.

import { choices } from "./address.js";
import { view as stands } from "./apron/view.js";
import { view as recovery } from "./recovery/view.js";
import { BoardFeed, PolledFeed } from "./service.js";
import { arrivals } from "./views/arrivals.js";
import { departures } from "./views/departures.js";
import { showNetwork } from "./views/network.js";
import { showTable } from "./views/table.js";

const OUTLOOK_EVERY_MS = 10000;

const tableView = (table) => ({
  name: table.name,
  subject: "airport",
  titleCode: `view_${table.name}`,
  container: "table",
  keyCode: `key_${table.name}`,
  searches: true,
  pagedRows: "#flights tr",
  open: (airport, changed) => new BoardFeed(airport, table.name, changed),
  show: (feed, chosen) => showTable(table, feed, chosen),
});

const network = {
  name: "network",
  subject: "carrier",
  titleCode: "view_network",
  keyCode: "key_network",
  searches: true,
  pagedRows: "#network .line",
  open: (carrier, changed) => new PolledFeed("network", { carrier, airport: choices().airport }, changed, OUTLOOK_EVERY_MS),
  show: (feed, chosen) => showNetwork(feed.heading, chosen),
};

const withContainer = (view) => ({ container: view.name, ...view });

export const VIEWS = [tableView(departures), tableView(arrivals), network, recovery, stands].map(withContainer);

export const viewNamed = (name) => VIEWS.find((view) => view.name === name) ?? VIEWS[0];
