// @ts-check
// Everything from the server reaches the page as a text node or a property, never as markup.
"use strict";

/** @typedef {{day: string, file: string, reason: string}} Notice */
/** @typedef {{day: string, state: string, rows: number, files: string[]}} Day */
/** @typedef {{name: string, rangeStart: string, rangeEnd: string, window: string, action: string, reason: string, rows: number}} Partition */
/**
 * @typedef {{name: string, status: string, error: ?string, rows: number, partitions: Partition[], held: Notice[], rejected: Notice[],
 *   warnings: string[], days?: Day[], missing?: string[], window?: ?{start: string, end: string}}} Table
 */
/** @typedef {{command: string, status: string, startTime: string, endTime: ?string, error: ?string, tables: Table[]}} Report */
/** @typedef {{file: string, inSource: boolean, loaded: boolean, rows: number}} Version */

const token = new URLSearchParams(location.search).get("token") ?? "";
const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
const main = /** @type {HTMLElement} */ (document.getElementById("tables"));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("day"));
const monthNames = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @type {(tag: string, properties: object, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(day: string) => number} */
const dayNumber = (day) => Date.parse(day) / 86400000;

/** @type {(path: string, body?: object) => Promise<any>} */
async function call(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

/** @type {(table: Table, days: Map<string, Day>, year: number, month: number) => HTMLElement} */
function monthGrid(table, days, year, month) {
  const grid = element("div", { className: "month" });
  const date = new Date(Date.UTC(year, month, 1));
  for (let weekday = (date.getUTCDay() + 6) % 7; weekday > 0; weekday--) grid.append(element("span", { className: "blank" }));
  for (; date.getUTCMonth() === month; date.setUTCDate(date.getUTCDate() + 1)) {
    const day = days.get(date.toISOString().slice(0, 10));
    const title = day && `${day.day}: ${day.state}, ${count(day.rows, "row")}`;
    grid.append(day ? element("button", { className: day.state, title, onclick: () => showDay(table, day) }) : element("span", {}));
  }
  return element("div", {}, element("div", { className: "month-name" }, monthNames[month]), grid);
}

/** @type {(table: Table, listed: Day[]) => HTMLElement} */
function calendar(table, listed) {
  const all = listed.concat((table.missing ?? []).map((day) => ({ day, state: "missing", rows: 0, files: [] })));
  const days = new Map(all.map((day) => [day.day, day]));
  const years = [...new Set(listed.map((day) => Number(day.day.slice(0, 4))))].reverse();
  const keys = ["loaded", "missing", "held", "rejected"].map((state) =>
    element("span", {}, element("span", { className: `key ${state}` }), `${all.filter((day) => day.state === state).length.toLocaleString("en")} ${state}`));
  return element("div", {},
    ...years.map((year) => element("div", { className: "year" }, String(year),
      element("div", { className: "months" }, ...monthNames.map((_, month) => monthGrid(table, days, year, month))))),
    element("p", { className: "legend" }, ...keys));
}

/** @type {(...labels: string[]) => HTMLElement} */
const axis = (...labels) => element("div", { className: "axis" }, ...labels.map((label) => element("span", {}, label)));

/** @type {(table: Table) => HTMLElement} */
function timeline({ partitions, window }) {
  const start = partitions[0].rangeStart;
  const end = partitions[partitions.length - 1].rangeEnd;
  const bar = element("div", { className: "timeline" });
  /** @type {(from: string, to: string, properties: object, label: string) => void} */
  const add = (from, to, properties, label) => {
    const length = dayNumber(to) - dayNumber(from);
    const fits = (length / (dayNumber(end) - dayNumber(start))) * main.clientWidth > 10 * label.length;
    if (length > 0) bar.appendChild(element("div", properties, fits ? label : "")).style.flexGrow = String(length);
  };
  partitions.forEach((p, i) => {
    add(partitions[i - 1]?.rangeEnd ?? start, p.rangeStart, {}, "");
    add(p.rangeStart, p.rangeEnd, { className: p.window, title: `${p.name}: ${p.rangeStart} to ${p.rangeEnd}, ${count(p.rows, "row")}` }, p.name);
  });
  const open = window ? `refresh window, ${window.start} to ${window.end}` : "today; every day is open to change";
  return element("div", {}, bar, axis(start, end), element("p", { className: "legend" },
    element("span", {}, element("span", { className: "key archive" }), "archive"),
    element("span", {}, element("span", { className: "key refresh" }), open)));
}

/** @type {(days: Day[]) => HTMLElement} */
function rowsChart(days) {
  const namespace = "http://www.w3.org/2000/svg";
  const first = dayNumber(days[0].day);
  const most = days.reduce((top, day) => Math.max(top, day.rows), 1);
  const bars = document.createElementNS(namespace, "path");
  bars.setAttribute("d", days.map((day) => `M${dayNumber(day.day) - first} 100v${(-100 * day.rows) / most}h1V100z`).join(""));
  const chart = document.createElementNS(namespace, "svg");
  chart.setAttribute("viewBox", `0 0 ${dayNumber(days[days.length - 1].day) - first + 1} 100`);
  chart.setAttribute("preserveAspectRatio", "none");
  chart.append(bars);
  return element("div", {}, chart, axis(days[0].day, `at most ${count(most, "row")}`, days[days.length - 1].day));
}

/** @type {(run: Report, name: string) => string} */
function outcome(run, name) {
  const table = run.tables.find((t) => t.name === name);
  const changes = table?.partitions ?? [];
  if (table?.error ?? (!table && run.error)) return String(table?.error ?? run.error);
  if (changes.length === 1) return `${changes[0].name} ${changes[0].action}: ${changes[0].reason}`;
  if (run.status === "Unknown") return "";
  return changes.length ? `${count(changes.length, "partition")} changed` : "nothing changed";
}

/** @type {(name: string, runs: Report[]) => HTMLElement} */
function recentRuns(name, runs) {
  const rows = runs.filter((run) => !run.tables.length || run.tables.some((t) => t.name === name)).slice(0, 6).map((run) => {
    const status = run.tables.find((t) => t.name === name && run.status === "Failed")?.status ?? run.status;
    return element("tr", {},
      element("td", {}, run.startTime.slice(0, 19).replace("T", " ")),
      element("td", {}, run.command),
      element("td", { className: status }, status === "Unknown" ? "Running" : status),
      element("td", {}, run.endTime ? `${((Date.parse(run.endTime) - Date.parse(run.startTime)) / 1000).toFixed(2)} s` : ""),
      element("td", {}, outcome(run, name)));
  });
  const head = element("tr", {}, ...["Started (UTC)", "Command", "Status", "Took", "Outcome"].map((title) => element("th", {}, title)));
  return element("div", { className: "scroll" }, element("table", {}, head, ...rows));
}

/** @type {(table: Table, runs: Report[]) => HTMLElement} */
function tableSection(table, runs) {
  const days = table.days ?? [];
  const section = element("section", {},
    element("h2", {}, table.name),
    element("p", { className: "faint" }, `${count(table.rows, "row")} in ${count(table.partitions.length, "partition")}`),
    ...[table.error ?? [], table.warnings].flat().map((text) => element("p", { className: "problem" }, text)));
  if (days.length) section.append(element("h3", {}, "Days"), calendar(table, days));
  if (table.partitions.length) section.append(element("h3", {}, "Partitions"), timeline(table), element("h3", {}, "Rows per day"), rowsChart(days));
  section.append(element("h3", {}, "Recent runs"), recentRuns(table.name, runs));
  return section;
}

/** @type {(table: Table, day: Day) => Promise<void>} */
async function showDay(table, day) {
  const files = element("ul", {}, ...day.files.map((file) => element("li", {}, file)));
  const reasons = [...table.held, ...table.rejected].filter((n) => n.day === day.day);
  dialog.replaceChildren(
    element("h2", {}, `${table.name}, ${day.day}`),
    element("p", { className: "faint" }, `${day.state}, ${count(day.rows, "row")}`),
    ...reasons.map((n) => element("p", { className: "problem" }, `${n.file}: ${n.reason}`)),
    element("h3", {}, "Files and versions"), files,
    element("footer", {},
      element("button", { onclick: () => dialog.close() }, "Close"),
      element("button", { id: "rebuild", onclick: () => start({ objects: [{ table: table.name, day: day.day }] }) }, "Rebuild this day")));
  dialog.showModal();
  try {
    /** @type {{value: Version[]}} */
    const { value } = await call(`tables/${encodeURIComponent(table.name)}/days/${day.day}`);
    files.replaceChildren(...value.map((v) => element("li", {}, v.file, element("span", { className: "faint" },
      v.loaded ? ` (loaded, ${count(v.rows, "row")}${v.inSource ? "" : "; gone from the source"})` : " (not loaded)"))));
    if (!value.length) files.append(element("li", { className: "faint" }, "None has been delivered."));
  } catch (error) {
    files.append(element("li", { className: "problem" }, String(error)));
  }
}

/** @type {(body: object) => Promise<void>} */
async function start(body) {
  dialog.close();
  try {
    await call("refreshes", body);
    await update();
  } catch (error) {
    notice.textContent = String(error);
  }
}

let timer = 0;
let shown = "";

/** Redraws only when something has changed, so that focus and scrolling stay. @type {() => Promise<void>} */
async function update() {
  let busy = false;
  try {
    /** @type {{value: Report[]}} */
    const runs = await call("refreshes?$top=30");
    /** @type {Report} */
    const status = await call("tables");
    const state = JSON.stringify([status.tables, runs.value, main.clientWidth]);
    busy = runs.value.some((run) => run.status === "Unknown");
    notice.textContent = status.tables.length ? "" : status.error ?? "There are no tables yet.";
    if (state !== shown) main.replaceChildren(...status.tables.map((table) => tableSection(table, runs.value)));
    shown = state;
  } catch (error) {
    notice.textContent = String(error);
  }
  clearTimeout(timer);
  timer = setTimeout(update, busy ? 300 : 5000);
}

document.getElementById("refresh")?.addEventListener("click", () => start({}));
update();
